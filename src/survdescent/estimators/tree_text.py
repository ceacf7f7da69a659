"""Validation of LightGBM's model text, for saved models that have no checksum.

LightGBM trusts this text: a malformed field aborts the process, and a wrong index reads out of bounds.
"""

import re

_INTEGER = r"-?\d{1,9}"
_NUMBER = r"-?\d+(?:\.\d+)?(?:e[+-]\d+)?"
_END = "end of trees\n"
_HEADER = re.compile(
    r"tree\nversion=v4\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\nmax_feature_idx=(\d+)\n"
    r"feature_names=([\w ]+)\nfeature_infos=([-\w\[\]:.+ ]+)\ntree_sizes=([\d ]*)\n\n",
    re.ASCII,
)
# In the order of the text: each field's pattern, and whether it has a value per split, per leaf or per tree.
_FIELDS = {
    "num_leaves": (_INTEGER, "tree"),
    "num_cat": ("0", "tree"),
    "split_feature": (_INTEGER, "split"),
    "split_gain": (_NUMBER, "split"),
    "threshold": (f"(?:{_NUMBER}|inf)", "split"),
    "decision_type": ("(?:[02468]|10)", "split"),  # an odd value is a categorical split
    "left_child": (_INTEGER, "split"),
    "right_child": (_INTEGER, "split"),
    "leaf_value": (_NUMBER, "leaf"),
    "leaf_weight": (_NUMBER, "leaf"),
    "leaf_count": (_INTEGER, "leaf"),
    "internal_value": (_NUMBER, "split"),
    "internal_weight": (_NUMBER, "split"),
    "internal_count": (_INTEGER, "split"),
    "is_linear": ("0", "tree"),
    "shrinkage": (_NUMBER, "tree"),
}
_TREE = re.compile(
    r"Tree=\d+\n"
    + "".join(rf"{name}=(?P<{name}>(?:{value}(?: {value})*)?)\n" for name, (value, _) in _FIELDS.items())
    + r"\n\n",
    re.ASCII,
)


def validate_tree_text(text: str, input_count: int) -> str:
    """The header and trees of `text`, without the sections that prediction does not use.

    Raise `ValueError` unless they are well formed, for a model with `input_count` inputs.
    """
    if not (header := _HEADER.match(text)):
        raise ValueError("the trees' header is malformed")
    if {int(header[1]) + 1, len(header[2].split(" ")), len(header[3].split(" "))} != {input_count}:
        raise ValueError(f"the trees do not have {input_count} inputs")
    offset = header.end()
    for index, size in enumerate(map(int, header[4].split())):
        tree = _TREE.fullmatch(text, offset, offset + size)
        if not tree or not _is_valid_tree({name: tree[name].split() for name in _FIELDS}, input_count):
            raise ValueError(f"tree {index} is malformed")
        offset += size
    if not text.startswith(_END, offset):
        raise ValueError("the trees' sizes do not match their text")
    return text[:offset] + _END


def _is_valid_tree(fields: dict[str, list[str]], input_count: int) -> bool:
    leaf_count = len(fields["leaf_value"])
    if fields["num_leaves"] != [str(leaf_count)]:
        return False
    if leaf_count == 1:  # LightGBM reads no other array of such a tree
        return True
    counts = {"tree": 1, "leaf": leaf_count, "split": leaf_count - 1}
    if any(len(fields[name]) != counts[unit] for name, (_, unit) in _FIELDS.items()):
        return False
    # Leaf k has the index -k - 1. If every node but the root is a child once, no cycle is reachable.
    children = sorted(map(int, fields["left_child"] + fields["right_child"]))
    return children == [*range(-leaf_count, 0), *range(1, leaf_count - 1)] and all(
        0 <= int(index) < input_count for index in fields["split_feature"]
    )
