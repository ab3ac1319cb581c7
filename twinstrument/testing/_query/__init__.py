"""What a locator or an assertion asks of one frame. All of it is pure."""
