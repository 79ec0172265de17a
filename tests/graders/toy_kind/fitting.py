from graders.toy_kind.grader import AsksQuestions

from tutorlens.graders.protocol import Fitted


def check(records, recipe, tasks):
    pass


def fit(records, recipe, tasks):
    return Fitted(AsksQuestions(recipe.refuses))
