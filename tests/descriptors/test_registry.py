import pytest

from dasksice.descriptors import DESCRIPTORS, AnyDescriptor
from dasksice.errors import InputError
from dasksice.options import Options


class Holder(Options):
    descriptor: AnyDescriptor


@pytest.mark.parametrize("kind", DESCRIPTORS)
def test_a_kind_alone_names_its_defaults_and_survives_json(kind):
    holder = Holder(descriptor=kind)
    assert holder.descriptor == DESCRIPTORS[kind]()
    assert Holder.model_validate_json(holder.model_dump_json()) == holder


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("sise", "did you mean 'sice'"),
        ({"levels": 3}, "a table with a `kind`"),
        ({"kind": "temporal", "of": {"kind": "sice", "pase": 1}}, "did you mean 'pace'"),
    ],
)
def test_faulty_tables_are_refused(table, message):
    with pytest.raises(InputError, match=message):
        Holder.parse({"descriptor": table})
