"""Running a study file: `plan` checks it and makes its parts, and `running` carries it out."""
