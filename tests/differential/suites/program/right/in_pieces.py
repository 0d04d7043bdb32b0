print("Hello", name := input(), sep=", ", end="")
print("!", flush=True)
