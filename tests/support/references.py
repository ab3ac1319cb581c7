"""Check that a page's or a claim's references to tests lead somewhere."""

from tests.support import REPOSITORY


def missing_tests(references):
    """Each is a path, with `::` and a test's name after it or not."""

    def exists(reference):
        path, _, name = reference.partition("::")
        file = REPOSITORY / path
        return file.exists() and (not name or f"def {name}(" in file.read_text())

    return [reference for reference in references if not exists(reference)]
