"""All that can be worked out from a `Loop`: its totals, growth, scores, state and alerts."""
