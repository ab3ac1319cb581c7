"""The prompt_toolkit probe, which also serves questionary and InquirerPy.

During a render the patched framework fills a `recording.Recording`. When the frame has been
flushed, `terminal` has `tree` turn that into Probe IR.
"""
