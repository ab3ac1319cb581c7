"""The script of a template process. Each of its forks goes on from here to run an app.

Its argument is the descriptor of a socket to the driver. Any Python must be able to say that it is
too old, so the syntax is 2.7's.
"""

import os
import sys

if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        os.write(int(sys.argv[1]), b'{"cold": "its Python is older than 3.11"}\n')
        sys.exit()
    if not sys.flags.safe_path:
        del sys.path[0]
    modules_at_start = set(sys.modules)
    from _frozen_importlib import module_from_spec  # `importlib.util` is for the app to import
    from _frozen_importlib_external import spec_from_file_location

    file = os.path.join(
        os.path.dirname(os.path.dirname(__file__)), "entry", "injected", "sitecustomize.py"
    )
    spec = spec_from_file_location("injected", file)
    assert spec is not None and spec.loader is not None
    injected = module_from_spec(spec)
    spec.loader.exec_module(injected)
    injected.load_package()
    from twinstrument.loader.entry.submodules import HiddenImports

    with HiddenImports():
        import json

        from twinstrument import run
        from twinstrument.channel import injector

        injector.path = json.loads(os.environ[injector.VARIABLE])  # where termwright is
        injector.python = injector.path.pop(0)
        from twinstrument.loader.entry.own_code import loading_ourselves

        with loading_ourselves():
            from twinstrument.loader.warm import template

    app = template.serve(int(sys.argv[1]), modules_at_start, injected.start)
    try:
        run.execute(app)
    except BaseException as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename in (__file__, run.__file__):
            frames = frames.tb_next
        error.__traceback__ = frames
        raise  # a bare one adds no frame, so the traceback is that of a cold start
