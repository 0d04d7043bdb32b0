import sys


def main():
    global name
    name = input("Name? ").strip()
    sys.stdout.write(f"Hello, {name}!\n")


main()
