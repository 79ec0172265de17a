from tutorlens.fitting.recipe import Recipe


class Settings(Recipe, kw_only=True):
    refuses: str = "secret"
