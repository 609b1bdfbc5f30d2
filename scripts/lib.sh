# shellcheck shell=bash
# Shared by the scripts: where things are, and a per-user cache of tools.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tuskfs-dev
# Without stored bytecode, every import of pandas or TensorFlow takes seconds longer.
export PYTHONPYCACHEPREFIX=$cache/bytecode
unset PYTHONDONTWRITEBYTECODE

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# fingerprint FILE: a short name for the file's contents.
fingerprint() { sha256sum <"$1" | cut -c1-12; }

# cached FOLDER COMMAND...: runs COMMAND to fill FOLDER, unless an earlier run finished. Concurrent callers wait.
cached() {
	local folder=$1
	shift
	[[ -e $folder/.complete ]] && return
	mkdir -p "$cache"
	(
		flock 9
		[[ -e $folder/.complete ]] && exit
		rm -rf "$folder"
		mkdir -p "$folder"
		"$@" >&2 9>&- || die "could not install $folder"
		touch "$folder/.complete"
	) 9>"$folder.lock"
}

jars=$cache/hadoop-$(fingerprint "$root/scripts/hadoop/pom.xml")

install_hadoop() { cached "$jars" download_jars hadoop "$jars"; }

# use_older_hadoop VERSION: makes $jars and install_hadoop stand for that release.
use_older_hadoop() {
	older_options=("-Dhadoop.version=$1")
	case $1 in
	2.[67].*) ;;
	2.*) older_options+=(-Pclient) ;;
	*) older_options+=("-Pclient,httpfs") ;;
	esac
	jars=$cache/hadoop-$1-$(fingerprint "$root/scripts/hadoop/older/pom.xml")
	# shellcheck disable=SC2317
	install_hadoop() { cached "$jars" download_jars hadoop/older "$jars" "${older_options[@]}"; }
}

table_jars=$cache/tables-$(fingerprint "$root/scripts/tables/pom.xml")

install_table_jars() { cached "$table_jars" download_jars tables "$table_jars"; }

# download_jars NAME FOLDER [MAVEN OPTION...]: fills FOLDER with the jars that scripts/NAME/pom.xml names.
download_jars() {
	command -v mvn >/dev/null || die "the jars need a JDK and Maven: apt-get install default-jdk-headless maven"
	echo "Downloading jars to $2"
	mvn --batch-mode --quiet --file "$root/scripts/$1/pom.xml" -Dmaven.artifact.threads=16 \
		org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies \
		-DincludeScope=runtime -DoutputDirectory="$2" "${@:3}"
}

python_env=$cache/python-$(fingerprint "$root/scripts/requirements.txt")

install_python() { cached "$python_env" download_python; }

download_python() {
	echo "Installing Python packages in $python_env"
	python3 -m venv "$python_env" &&
		"$python_env/bin/python" -m pip install --quiet uv==0.14.0 &&
		"$python_env/bin/uv" pip install --quiet --system-certs --no-cache --python "$python_env/bin/python" \
			--requirement "$root/scripts/requirements.txt"
}

# need PROGRAM[:PACKAGE]...: installs the Debian package of each program that is missing.
need() {
	local tool missing=() as_root=()
	for tool; do have "${tool%:*}" || missing+=("${tool#*:}"); done
	((${#missing[@]})) || return 0
	have apt-get || die "install these, or your system's equivalents: ${missing[*]}"
	((EUID == 0)) || as_root=(sudo)
	echo "Installing ${missing[*]}" >&2
	mkdir -p "$cache"
	# shellcheck disable=SC2016
	flock --close "$cache/apt.lock" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive sh -c \
		'apt-get update -qq && apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "$@"' \
		sh "${missing[@]}" >/dev/null || die "could not install ${missing[*]}"
}

have() {
	case $1 in
	venv) python3 -c 'import ensurepip' 2>/dev/null ;;
	*) PATH=$PATH:/usr/sbin command -v "$1" >/dev/null ;;
	esac
}

need_cluster_programs() { need javac:default-jdk-headless mvn:maven curl openssl "$@"; }

# background COMMAND...: starts a job in a process group of its own, so that end_jobs reaches its children too.
background() {
	set -m
	"$@" </dev/null &
	set +m
}

end_jobs() {
	local pid
	for pid in $(jobs -pr); do kill -TERM -- "-$pid" 2>/dev/null || true; done
	wait
}
