"""Package metadata, read from settings.ini so that nbdev and pip share one source."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import find_packages, setup

ROOT = Path(__file__).parent
README = ROOT / "README.md"

parser = ConfigParser(delimiters=["="])
parser.read(ROOT / "settings.ini", encoding="utf-8")
settings = parser["DEFAULT"]

extras = {
    key.removesuffix("_requirements"): value.split() for key, value in settings.items() if key.endswith("_requirements")
}
# gensim needs a build of its own, scripts/install_gensim.py, so `dev` leaves it out.
extras["dev"] += [one for name in extras if name not in ("dev", "bench", "paper") for one in extras[name]]

setup(
    name=settings["lib_name"],
    version=settings["version"],
    description=settings["description"],
    long_description=README.read_text(encoding="utf-8") if README.exists() else "",
    long_description_content_type="text/markdown",
    keywords=settings["keywords"].split(),
    author=settings["author"],
    license_expression="Apache-2.0",
    classifiers=[
        "Intended Audience :: Science/Research",
        "Programming Language :: Python :: 3",
        "Topic :: Text Processing :: Linguistic",
        "Typing :: Typed",
    ],
    python_requires=f">={settings['min_python']}",
    install_requires=settings["requirements"].split(),
    extras_require=extras,
    # The scores of the stored runs ship as epboxe/stored, so that `epboxe reproduce` works outside a checkout.
    packages=[*find_packages(include=["epboxe*"]), "epboxe.stored"],
    package_dir={"epboxe.stored": "data/results"},
    package_data={
        "epboxe": ["py.typed", "*.json", "sample/*", "english/*", "trained/*", "ontology/page/page.*"],
        "epboxe.stored": ["**/*.json"],
    },
    entry_points={"console_scripts": settings["console_scripts"].split()},
)
