from tutorlens.integrations import get_assert

__all__ = ["get_assert"]
