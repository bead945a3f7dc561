"""A few features that a lab can measure, and the formula that scores them."""
