# yaml-language-server: $schema=../exercise.schema.json
title: A line of your own
kind: number
variables:
  w: {min: 0.06, max: 0.18, step: 0.01}
  b: {min: 3, max: 12}
  km: {min: 110, max: 290, step: 10}
prompt: |
  Your depot's line is hours = {{ w }} · km + {{ b }}. How many hours does it predict for a customer who is
  {{ km }} km away?
answer: "{{ w * km + b }}"
tolerance: 0.01
hints:
  - The slope is the time for one kilometre, and this parcel travels {{ km }} of them.
  - The parcel also spends time in the warehouse, however far it goes.
mistakes:
  - answer: "{{ w * km }}"
    say: That is the time on the road alone. The line has an intercept too.
  - answer: "{{ w * (km + b) }}"
    say: You added before you multiplied. The intercept is in hours, so the slope does not apply to it.
  - answer: "{{ b * km + w }}"
    say: The slope and the intercept have changed places. The slope is the one that multiplies the distance.
why: "{{ km }} km on the road take {{ w * km }} hours, and the warehouse adds {{ b }}."
