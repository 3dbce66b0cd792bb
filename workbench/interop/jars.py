"""Where the jars of Weka and MEKA are, and how they get there. Both are GPL, so neither is bundled."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pooch

# Maven coordinates: group, artifact and version.
PROGRAMS = {
    "meka": ("net.sf.meka", "meka", "1.9.9"),
    "weka": ("nz.ac.waikato.cms.weka", "weka-stable", "3.8.7"),
}
_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
_FETCH_SECONDS = 1800
_POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>workbench</groupId><artifactId>jars</artifactId><version>1</version><packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>
  </dependencies>
</project>
"""


def cache_folder(program: str) -> Path:
    """Return the folder that `fetch_jars` fills for "meka" or "weka"."""
    if program not in PROGRAMS:
        raise ValueError(f"There is no program {program!r}. Choose from {', '.join(PROGRAMS)}.")
    _, artifact, version = PROGRAMS[program]
    root = os.environ.get("WORKBENCH_CACHE") or pooch.os_cache("multilabel-workbench")
    return Path(root).expanduser().resolve() / "jars" / f"{artifact}-{version}"


def find_jars(program: str) -> list[Path]:
    """Return the jars of "meka" or "weka": those that WORKBENCH_JARS names, else the fetched ones."""
    setting = os.environ.get("WORKBENCH_JARS")
    if setting:
        places = [Path(place).expanduser().resolve() for place in setting.split(os.pathsep) if place]
        jars = [jar for place in places for jar in _jars_at(place)]
        if not any(jar.name.lower().startswith(program) for jar in jars):
            raise FileNotFoundError(
                f"WORKBENCH_JARS is {setting!r}, but there is no {program}*.jar there. Set it to the folder "
                "of the installation, or unset it and run `workbench jars`."
            )
        return jars
    # MEKA brings a Weka of its own.
    if jars := _jars_at(cache_folder(program)) or _jars_at(cache_folder("meka")):
        return jars
    raise FileNotFoundError(
        f"The {program} jars are not at hand. Fetch them once with `workbench jars`, or set WORKBENCH_JARS "
        "to the folder of an existing installation."
    )


def _jars_at(place: Path) -> list[Path]:
    return [place] if place.is_file() else sorted([*place.glob("*.jar"), *place.glob("lib/*.jar")])


def fetch_jars(program: str) -> Path:
    """Have Maven copy "meka" or "weka" and what it needs into the user's cache, unless it is there."""
    target = cache_folder(program)
    if _jars_at(target):
        return target
    if not (maven := shutil.which("mvn")):
        raise FileNotFoundError(
            "Fetching the jars needs Maven (`apt install maven`, `brew install maven` or `conda install "
            "maven`). Or download MEKA or Weka yourself, and set WORKBENCH_JARS to its folder."
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".fetch-") as scratch:
        Path(scratch, "pom.xml").write_text(_POM.format(*PROGRAMS[program]), encoding="utf-8")
        command = [maven, "--batch-mode", "--quiet", _COPY, "-DincludeScope=runtime", "-DoutputDirectory=lib"]
        try:
            done = subprocess.run(
                command, cwd=scratch, capture_output=True, text=True, errors="replace", timeout=_FETCH_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"Maven did not fetch {program} in {_FETCH_SECONDS} seconds.") from None
        if done.returncode or not _jars_at(Path(scratch)):
            report = (done.stdout + done.stderr).strip()[:1500]
            raise OSError(f"Maven could not fetch {':'.join(PROGRAMS[program])}:\n{report}")
        if not _jars_at(target):  # another process may have been quicker
            Path(scratch, "lib").replace(target)
    return target
