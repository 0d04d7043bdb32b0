from work import *


def greet():
    name = input("Name? ")
    print("Hello, " + name + "!")
    sys.stderr.write("done\n")


def copy_upper(source, target):
    Path(target).write_bytes(Path(source).read_bytes().upper())


def setting():
    return os.getenv("SETTING")
