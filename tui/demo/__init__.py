"""The demos: made-up loops, played through the real stages and screen."""
