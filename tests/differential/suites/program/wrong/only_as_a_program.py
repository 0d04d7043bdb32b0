if __name__ == "__main__":
    name = input("Name? ")
    print(f"Hello, {name}!")
