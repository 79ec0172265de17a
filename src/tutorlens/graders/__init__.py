"""Models, and the kinds of grader behind them: one folder for each."""
