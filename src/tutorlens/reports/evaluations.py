"""What `evaluate` and `crossval` print."""

from collections.abc import Mapping

from tutorlens.core.labels import whose
from tutorlens.reports import labels
from tutorlens.reports.terminal import figure, say, span, table
from tutorlens.stats import trust
from tutorlens.stats.figures import Against, Agreement, CrossValidation, Evaluation, Headline, TaskFigures, UnseenTutor
from tutorlens.stats.groups import UNNAMED
from tutorlens.stats.trust import fair_view

_WIDEST_MATRIX = 9
_ASSIGNED = "tutor, assigned"


def _print_against(name: str, against: Against) -> None:
    say(f"Macro-F1 of {name} minus {against['grader']}", "bold")
    assigned = {_ASSIGNED: against["assigned"]} if "assigned" in against else {}
    rows = [
        [task, f"{own['difference']:+.3f}", span(own["interval"], "+"), figure(own["p_value"])]
        for task, own in (against["tasks"] | assigned).items()
    ]
    table(["task", "difference", "95% interval", "p"], rows)


def print_evaluation(found: Evaluation) -> None:
    _print_tasks(found, found["tasks"])
    if "against" in found:
        say()
        _print_against(found["grader"], found["against"])
    for line in labels.agreement(found["raters"]):
        say(line)
    say(found["signature"], "dim")
    say()
    for task, own in found["tasks"].items():
        answer, reason = trust.in_words(found, own)
        say(f"{task}: {answer}. {reason}")


def print_cross_validation(found: CrossValidation) -> None:
    if "against" in found:
        _print_against("this recipe", found["against"])
        say()
    assigned = {_ASSIGNED: found["assigned"]} if "assigned" in found else {}
    _print_tasks(found, found["tasks"] | assigned)
    if "unseen_tutor" in found:
        _print_unseen(found["unseen_tutor"])
    say(found["signature"], "dim")


def _print_tasks(found: Agreement, tasks: Mapping[str, TaskFigures]) -> None:
    rows = []
    for task, own in tasks.items():
        _print_details(task, own)
        name = f"{task} (y/n)" if own["plain_labels"] else task
        view = fair_view(own)
        others = (own["majority"]["macro_f1"], own["auc"], own["calibration_error"])
        rows.append([name, figure(view["macro_f1"]), span(view["macro_f1_interval"]), *map(figure, others)])
    if core := found["core"]:
        rows.append(["core mean", figure(core["macro_f1"]), span(core["macro_f1_interval"]), "", "", ""])
    say(
        f"{found['replies']:,} replies on {found['problems']:,} problems, against {whose(found['label_source'])}",
        "bold",
    )
    table(["task", "macro-F1", "95% interval", "majority", "AUC", "calib."], rows)


def _print_details(task: str, figures: TaskFigures) -> None:
    say(task, "bold")
    views: dict[str, Headline | None] = {"exact": figures, "lenient": figures["lenient"]}
    for name, view in views.items():
        if view:
            accuracy = f"{figure(view['accuracy'])} {span(view['accuracy_interval'])}"
            say(f"{name:8}  macro-F1 {figure(view['macro_f1'])}  accuracy {accuracy}")
    majority = figures["majority"]
    say(f"majority  macro-F1 {figure(majority['macro_f1'])}  accuracy {figure(majority['accuracy'])}")
    _print_classes(figures)
    if figures["tutors"]:
        say()
        rates = [
            [name or UNNAMED, own["replies"], figure(own["predicted"], 2), figure(own["human"], 2)]
            for name, own in figures["tutors"].items()
        ]
        table(["tutor", "replies", "predicted rate", "labelled rate"], rates)
    say()


def _print_classes(figures: TaskFigures) -> None:
    size = len(figures["labels"])
    matrix_width = size if size <= _WIDEST_MATRIX else 0
    are_numbers = all(label.isdecimal() for label in figures["labels"])
    marks = figures["labels"] if are_numbers else [str(number + 1) for number in range(size)]
    rows = []
    for position, (label, own) in enumerate(figures["classes"].items()):
        shares = [figure(value, 2) for value in (own["precision"], own["recall"], own["f1"])]
        rows.append(
            [
                label if are_numbers else f"{marks[position]} {label}",
                *shares,
                *figures["confusion"][position][:matrix_width],
            ]
        )
    table(["true label", "prec.", "rec.", "F1", *(f"→{mark}" for mark in marks[:matrix_width])], rows)


def _print_unseen(unseen: UnseenTutor) -> None:
    say()
    say("With the tutor left out of training too", "bold")
    rows = []
    for task, own in unseen["tasks"].items():
        values = (own["pair_accuracy"], own["rho"], own["rate_error"], unseen["difference_error"].get(task))
        rows.append([task, *map(figure, values)])
    table(["task", "pair accuracy", "ρ", "rate error", "difference error"], rows)
    say(f"mean pair accuracy: {figure(unseen['pair_accuracy'])} {span(unseen['pair_accuracy_interval'])}")
    say(f"mean rho: {figure(unseen['rho'])} {span(unseen['rho_interval'])}")
    say(f"mean rate error: {figure(unseen['rate_error'])} {span(unseen['rate_error_interval'])}")
    if unknown := unseen["unknown"]:
        say(f"unknown catches new: {figure(unknown['catches_new'])} {span(unknown['catches_new_interval'])}")
        say(f"unknown rejects known: {figure(unknown['rejects_known'])} {span(unknown['rejects_known_interval'])}")
