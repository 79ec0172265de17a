"""Say what happened in each turn of a lesson, and pass no judgement."""
