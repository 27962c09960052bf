"""Reading a key or a line from the person. Ctrl-C raises KeyboardInterrupt, and the end of input EOFError."""

import os
import sys
from collections.abc import Collection

import typer

_LONGEST_SEQUENCE = 1024


def _press(prompt: str) -> str:
    if sys.platform == "win32":
        print(prompt, end="", flush=True)
        return typer.getchar()
    import termios
    import tty

    keyboard = sys.stdin.fileno()
    try:
        before = termios.tcgetattr(keyboard)
        # This drops what was typed ahead, so a key pressed twice cannot approve the next item unseen.
        tty.setraw(keyboard, termios.TCSAFLUSH)
        try:
            print(prompt, end="", flush=True)
            # All at once: an arrow key or a paste holds letters, and must not pass for them.
            pressed = os.read(keyboard, _LONGEST_SEQUENCE)
        finally:
            termios.tcsetattr(keyboard, termios.TCSANOW, before)
    except (termios.error, OSError) as error:  # the terminal has gone
        raise EOFError from error
    if b"\x03" in pressed:
        raise KeyboardInterrupt
    if pressed in (b"", b"\x04"):
        raise EOFError
    return pressed.decode(errors="replace")


def read_key(keys: Collection[str]) -> str:
    """Wait for one of these keys."""
    prompt = "> "
    while (key := _press(prompt).lower()) not in keys:
        prompt = "\a"
    print(key)
    return key


def read_line(prompt: str) -> str:
    print(f"{prompt}: ", end="", flush=True)
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    return line.decode(sys.stdin.encoding, errors="replace").strip()
