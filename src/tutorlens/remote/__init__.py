"""The only code that sends text off the machine: requests to a model that the user has named."""
