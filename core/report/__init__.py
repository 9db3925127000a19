"""One model of a report, and the forms that it is printed in."""
