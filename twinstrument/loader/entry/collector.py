"""Keep the loading of our modules from costing the app garbage collections."""

import gc


class RestingCollector:
    """A context without collections, as imports make little garbage. It may be nested."""

    def __enter__(self) -> None:
        self._was_collecting = gc.isenabled()
        gc.disable()

    def __exit__(self, *_: object) -> None:
        if not self._was_collecting:
            return
        is_due = gc.get_count()[0] > gc.get_threshold()[0]
        if is_due and not gc.get_freeze_count():
            # This makes the new objects old without a look at them, and starts the counts anew.
            gc.freeze()
            gc.unfreeze()
        gc.enable()
