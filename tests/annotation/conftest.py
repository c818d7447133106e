from pathlib import Path

import pytest

import ontogauge as og


@pytest.fixture(scope="session")
def clinic_path():
    return Path(__file__).with_name("clinic.obo")


@pytest.fixture(scope="session")
def clinic(clinic_path):
    return og.load(clinic_path)
