"""From a user's table to the numbers that a method sees."""
