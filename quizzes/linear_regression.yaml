# yaml-language-server: $schema=quiz.schema.json
title: Linear regression quiz
questions:
  - id: intercept
    title: The intercept
    prompt: Line B says hours = 0.12 · km + 6. What does the 6 tell you?
    choices:
      - text: Each kilometre adds 6 minutes
        why: What a kilometre adds is the slope, 0.12 hours. The 6 is not multiplied by the distance.
      - text: A delivery takes 6 hours before it has gone any distance
        why: At 0 km the line gives 6 hours. That is the time in the warehouse.
      - text: The line is 6 hours off, on average
        why: How far off a line is depends on the data. A loss measures that, and it is no part of the line.
      - text: The average delivery takes 6 hours
        why: The ten deliveries take 25 hours on average. Even the quickest took 10.
    answer: b

  - id: squaring
    title: Why square?
    prompt: Why are the errors squared before their mean is taken?
    choices:
      - text: So that errors with opposite signs cannot cancel out
        why: A square is never negative. Without it, the flat line C would score a perfect 0.
      - text: So that the loss is in hours, like the data
        why: Squaring turns hours into squared hours. It takes a root, the RMSE, to get back.
      - text: So that one big miss costs more than several small ones
        why: One error of 4 adds 16, while two errors of 2 add only 8.
      - text: So that an outlier matters less
        why: It matters more. An outlier's big error becomes an enormous square.
    answer: [a, c]

  - id: comparing
    title: Comparing two losses
    prompt: On the same deliveries, line P has an MSE of 4 and line Q has an MSE of 9. What do you know for sure?
    choices:
      - text: P is closer than Q on every single delivery
        why: The MSE is a mean. Q may well be closer on some deliveries, and lose on the others.
      - text: Q fits better, because its score is higher
        why: A loss measures how wrong a line is, so lower is better.
      - text: P is the best line that there is
        why: It beats Q, but a third line might beat them both.
      - text: By this loss, P fits these deliveries better than Q
        why: Lower is better. That is all that the two numbers say.
    answer: d

  - id: outlier
    title: An outlier's pull
    prompt: |
      One more delivery is added to the ten: it went only 60 km, but took 45 hours. What happens to the
      least squares line?
    choices:
      - text: Nothing, because ten points outvote one
        why: Points do not vote. Each counts by its squared error, and this one's is bigger than all the rest together.
      - text: It now passes through the new point
        why: That would make the other ten errors huge. The best line is a compromise.
      - text: Its left end is pulled up, so it gets flatter
        why: The new point lies high on the left, and the line tilts toward it to shrink that one huge square.
      - text: It gets steeper, because the times have gone up
        why: A slow delivery far away would do that. This one is near, so it lifts the near end.
    answer: c

  - id: beyond
    title: Beyond the data
    prompt: |
      The longest delivery on record went 300 km and took 44 hours. You ask line B, and the three nearest
      neighbours, about 500 km. What do they say?
    choices:
      - text: The line says 66 hours, and the neighbours say no more than 44
        why: The line carries the trend on. The neighbours can only average times that they have seen.
      - text: Both say about 66 hours
        why: The neighbours average three past times, and none of those is above 44.
      - text: Both say 44 hours, the longest time on record
        why: The line keeps no records, only a slope and an intercept. It gives 0.12 · 500 + 6.
      - text: Neither gives an answer so far from the data
        why: Both always give an answer. Whether to trust it is up to you.
    answer: a

  - id: rmse
    title: A small RMSE
    prompt: A line is tried on two deliveries. Its errors are 1 hour and -7 hours. What is its RMSE?
    choices:
      - text: 3 hours
        why: That is the size of the plain mean error, in which the two signs partly cancel.
      - text: 4 hours
        why: That is the mean absolute error, (1 + 7) / 2. The RMSE squares the errors first.
      - text: 5 hours
        why: The squares are 1 and 49. Their mean is 25, and its root is 5.
      - text: 25 hours
        why: That is the MSE, and it is in squared hours. The root is still to come.
    answer: c

  - id: direction
    title: Which way is an error?
    prompt: In a picture with km across and hours upward, how is a delivery's error measured?
    choices:
      - text: At right angles to the line, the shortest way
        why: That would mix kilometres with hours. The distance is known, and only the time is guessed.
      - text: Straight up or down, from the point to the line
        why: An error is the predicted time minus the real time, both at the same distance.
      - text: Sideways, from the point to the line
        why: That would be an error in kilometres, but the line predicts hours.
      - text: From the point to the mean of all the times
        why: That takes no notice of the line, so every line would get the same score.
    answer: b
