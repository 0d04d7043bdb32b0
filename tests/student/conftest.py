import pytest
from support import grade, write

COURSE = {
    "course.yaml": """
        title: Small steps
        order: [mean, greet, area, total, blanks, bug, steps, colour, primes, half, mix]
        """,
    "exercises/mean/exercise.yaml": """
        title: Mean of a list
        prompt: Write `mean(values)`. An empty list has no mean.
        points: 2
        cases:
          - call: mean([1, 2, 6])
            returns: 3
          - call: mean([])
            raises: ValueError
        forbid: [statistics]
        limits: {seconds: 0.3, megabytes: 400, output_megabytes: 0.1}
        hints: [Add the values up first., Divide by how many there are.]
        """,
    "exercises/mean/starter/mean.py": "def mean(values):\n    ...\n",
    "solutions/mean.py": """
        def mean(values):
            if not values:
                raise ValueError("no values")
            return sum(values) / len(values)
        """,
    "exercises/greet/exercise.yaml": """
        title: A greeting
        prompt: Ask for a name, then greet the user and name the price.
        cases:
          - name: greets Ada
            stdin: "Ada\\n"
            prints: |
              Hello, Ada!
              Your parcel has been weighed and measured, and sending it anywhere in the country costs €4.10
              Goodbye
        """,
    "exercises/greet/starter/greet.py": "name = input('Name: ')\n",
    "exercises/area/exercise.yaml": "title: Area\nhints: [Multiply the sides.]\n",
    "exercises/area/starter/area.py": "def area(width, height):\n    ...\n",
    "exercises/area/checks.py": '''
        import pytest

        @pytest.mark.parametrize("width, height, size", [(7001, 3, 21003)])
        def test_area(student, width, height, size):
            """a long rectangle"""
            assert student.area(width, height) == size
        ''',
    "solutions/area.py": "def area(width, height):\n    return width * height\n",
    "exercises/total/exercise.yaml": """
        title: A running total
        kind: predict_output
        starter: |
          total = 1 + 2
          print(f"Total: {total:.2f}")
        why: The format keeps two decimal places.
        """,
    "exercises/blanks/exercise.yaml": """
        title: Sum of squares
        kind: fill_in
        starter: |
          def squares(values):
              total = ____
              for value in values:
                  total += ____
              return total
        solution: |
          def squares(values):
              total = 0
              for value in values:
                  total += value * value
              return total
        forbid: [math]
        cases:
          - call: squares([1, -3])
            returns: 10
        """,
    "exercises/bug/exercise.yaml": """
        title: The largest
        kind: find_bug
        starter: |
          def largest(a, b):
              # Either will do if they are equal.
              if a < b:
                  return a
              return b
        solution: |
          def largest(a, b):
              if a > b:  # this was the fault
                  return a
              return b
        cases:
          - call: largest(1, 2)
            returns: 2
        """,
    "exercises/steps/exercise.yaml": """
        title: Two steps up
        kind: order_lines
        solution: |
          x = 0
          x += 1
          x += 1
          print(x)
        spare: [x -= 1]
        """,
    "exercises/colour/exercise.yaml": """
        title: Is a tuple mutable?
        kind: choice
        choices:
          - {text: Yes, why: That is a list.}
          - {text: No, why: It cannot change once it is made.}
        answer: No
        """,
    "exercises/primes/exercise.yaml": """
        title: Primes
        kind: choice
        prompt: Which of these are prime?
        choices:
          - {text: two, why: It is the only even one.}
          - {text: four, why: It is two times two.}
          - {text: five, why: Only 1 and 5 divide it.}
          - {text: nine, why: It is three times three.}
        answer: [two, five]
        """,
    "exercises/half/exercise.yaml": """
        title: A half
        kind: number
        prompt: What is `1 / 2`?
        answer: 0.5
        tolerance: 0.01
        why: "`/` keeps the fraction."
        """,
    "quizzes/mix.yaml": """
        title: A bit of everything
        questions:
          - total
          - colour
          - kind: number
            prompt: What is `7 // 2`?
            answer: 3
            why: "`//` rounds down."
            hints: [Two slashes drop something.]
        """,
}


@pytest.fixture(scope="session")
def course_folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("course"), COURSE)


@pytest.fixture
def own_course(tmp_path_factory):
    """A copy of the course that a test may change."""
    return write(tmp_path_factory.mktemp("own"), COURSE)


@pytest.fixture
def run(course_folder, tmp_path):
    """Run `grade` on the course, in an empty folder."""

    def run(*args, stdin="", course=course_folder, **env):
        return grade(*args, cwd=tmp_path, stdin=stdin, env={"GRADE_COURSE": str(course), **env})

    return run
