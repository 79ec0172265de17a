"""Put student turns to a live tutor."""
