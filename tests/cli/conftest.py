import pytest


@pytest.fixture
def kitchen_file(examples_directory):
    return examples_directory / "kitchen.obo"
