"""A REPL that keeps a running total. It knows nothing of twinstrument."""

from prompt_toolkit import PromptSession

if __name__ == "__main__":
    session, total = PromptSession("calc> "), 0
    while (line := session.prompt()) != "quit":
        try:
            total += int(line)
            print(f"Total: {total}")
        except ValueError:
            print("Enter a whole number, or quit")
