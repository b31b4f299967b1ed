#!/usr/bin/env bash
# Usage: packages.sh CLONE WORK
# Installs the Python and R packages where no gboost is installed, so each must build the library.
set -euo pipefail
url=file://$1
mkdir -p "$2/r" "$2/cran/src/contrib"
cd "$2"
# The optimised build has been tried by now, and three more would take ten minutes.
export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16
export PKG_CONFIG_LIBDIR=$2/none PKG_CONFIG_PATH=
unset GBOOST_PREFIX

python3 -m venv python
pip() { python/bin/python -m pip --quiet --disable-pip-version-check --no-cache-dir "$@"; }
fit() {
    python/bin/python -c '
from gboost import GradientBoostingClassifier
model = GradientBoostingClassifier().fit([[1], [2], [8], [9]], ["no", "no", "yes", "yes"])
assert list(model.predict([[0], [10]])) == ["no", "yes"]'
}

echo "-- pip, from a git URL"
pip install build "git+$url#subdirectory=cbindings/python"
fit

echo "-- pip, from a source archive"
pip uninstall --yes gboost
python/bin/python -m build --sdist --outdir . "$1/cbindings/python" > /dev/null
pip install gboost-*.tar.gz
fit

echo "-- R, from a git URL"
if Rscript -e 'find.package("remotes")' > /dev/null 2>&1; then
    # An empty repository keeps it off the network.
    touch cran/src/contrib/PACKAGES
    R_LIBS=$2/r Rscript -e "options(repos = c(CRAN = 'file://$2/cran'))" \
        -e "remotes::install_git('$url', subdir = 'cbindings/r/gboost')" > r.log 2>&1 || cat r.log
    Rscript -e "library(gboost, lib.loc = '$2/r')" \
        -e 'stopifnot(predict(gboost(Species ~ ., iris), iris) == iris$Species)' || { cat r.log; exit 1; }
else
    echo "SKIPPED R from a git URL: no remotes package"
    test -z "${NO_SKIP:-}"
fi
