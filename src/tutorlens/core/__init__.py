"""What every layer shares: records, dialogues, rubrics, errors, limits, files and the cache."""
