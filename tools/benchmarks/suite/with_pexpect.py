import os
import signal

import pexpect
import pyte


def test_steps_and_preferences(tmp_path, python, files, steps):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    screen = pyte.Screen(100, 40)
    stream = pyte.ByteStream(screen)
    env = {"HOME": str(tmp_path), "LANG": "C.UTF-8", "TERM": "xterm-256color"}
    child = pexpect.spawn(
        python, ["-m", "pudb", "demo.py"], cwd=tmp_path, env=env, dimensions=(40, 100)
    )
    if not (sleeps := os.environ["PEXPECT_SLEEPS"] == "on"):
        child.delaybeforesend, child.ptyproc.delayafterclose = None, 0

    def until(text):
        while not any(text in line for line in screen.display):
            stream.feed(child.read_nonblocking(1 << 16, 60))

    with child:
        until("v12 = 12 * 12")
        for n in range(1, steps + 1):
            child.send("n")
            until(f"v{n}: {n * n}")
        child.sendcontrol("p")
        until("Show Line Numbers")
        if not sleeps:  # `close` would sleep between its signals
            child.kill(signal.SIGKILL)
            child.wait()
