#!/usr/bin/env bash
# Makes sure of the programs that development needs. It uses what is on PATH, and installs the rest
# into .tools from conda-forge, or else with setup-envtest, go install and the system's package manager.
# Usage: hack/tools.sh [demo|test|installer|wordpress|lint]...   (default: test lint)
# shellcheck disable=SC2329 # The loop at the end calls the functions by name.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/.tools
export PATH=$tools/bin:$tools/conda/bin:$PATH:/usr/sbin

kubernetes=1.34

# program|conda-forge|Go package|Debian|Homebrew
catalogue="
kube-apiserver|kubernetes-server=$kubernetes.3|||
etcd|etcd=3.4.16|||
kubectl|kubernetes-client=$kubernetes.3|||
redis-server|redis-server=8.8.0||redis-server|redis
valkey-server|valkey-server=9.1.0||valkey-server|valkey
mysqld|mysql-server=8.4.2||mysql-server|mysql@8.4
mariadbd|||mariadb-server|mariadb
helm|kubernetes-helm=4.2.0|helm.sh/helm/v4/cmd/helm@v4.2.0||helm
golangci-lint|golangci-lint=2.12.2|github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2||golangci-lint
shellcheck|shellcheck=0.11.0||shellcheck|shellcheck
prometheus|||prometheus|prometheus
promtool|||prometheus|prometheus
faketime|||faketime|libfaketime
gcc|||gcc libc6-dev|
php|||php-cli php-mysql php-redis php-igbinary php-mbstring php-xml|
phpcs|||php-codesniffer|php-code-sniffer
wordpress|||wordpress|
"

programs_for() {
	case $1 in
	demo)
		echo kube-apiserver etcd kubectl redis-server
		# Either flavor will do, and MariaDB is the one that Debian has.
		if have mysqld || have mariadbd; then :; elif [[ $conda ]]; then echo mysqld; else echo mariadbd; fi
		;;
	# The race detector needs a C compiler.
	test) echo kube-apiserver etcd kubectl redis-server valkey-server mysqld mariadbd helm prometheus promtool faketime gcc ;;
	installer) echo kubectl ;;
	wordpress) echo php phpcs wordpress ;;
	lint) echo golangci-lint shellcheck ;;
	*) echo "hack/tools.sh: no group is called $1: name demo, test, installer, wordpress or lint" >&2 && exit 2 ;;
	esac
}

# A program on PATH counts only if it is of a version that works here.
have() {
	case $1 in
	mysqld) [[ $(mysqld --version 2>/dev/null) =~ Ver\ [89]\. ]] ;;
	kubectl) [[ $(kubectl version --client 2>/dev/null) =~ v1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= ${kubernetes#1.} - 1)) ;;
	helm) [[ $(helm version --short 2>/dev/null) == v4.* ]] ;;
	golangci-lint) golangci-lint formatters >/dev/null 2>&1 ;;
	php) php -r 'exit((int) (bool) array_diff(["mysqli", "redis", "igbinary", "mbstring", "xml"], get_loaded_extensions()));' 2>/dev/null ;;
	wordpress) [[ -f ${WP_DIR:-/usr/share/wordpress}/wp-settings.php ]] ;;
	*) command -v "$1" >/dev/null ;;
	esac
}

missing() {
	for program in $wanted; do have "$program" || echo "$program"; done
}

# packages COLUMN PROGRAM... prints what the catalogue has in that column.
packages() {
	local column=$1 program
	shift
	for program; do awk -F '|' -v name="$program" -v n="$column" '$1 == name && $n { print $n }' <<<"$catalogue"; done | sort -u
}

conda_install() {
	local prefix=$1 verb=create
	shift
	[[ -d $prefix/conda-meta ]] && verb=install
	"$conda" "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

# shellcheck disable=SC2086 # Lists of packages are split on purpose.
from_conda() {
	[[ $conda ]] || return 0
	local specs
	# Valkey ships a redis-server of its own, so it cannot share a prefix with Redis.
	specs=$(packages 2 "$@" | sed '/^valkey/d')
	if [[ $specs ]]; then conda_install "$tools/conda" $specs; fi
	if [[ " $* " == *" valkey-server "* ]]; then
		conda_install "$tools/valkey" "$(packages 2 valkey-server)" &&
			ln -sf ../valkey/bin/valkey-server "$tools/bin/"
	fi
}

from_go() {
	local assets package
	if [[ " $* " =~ \ (kube-apiserver|etcd|kubectl)\  ]]; then
		assets=$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3 use "$kubernetes" \
			--bin-dir "$tools/envtest" -p path) && ln -sf "$assets"/* "$tools/bin/"
	fi
	for package in $(packages 3 "$@"); do GOBIN=$tools/bin go install "$package"; done
}

# Only as root, and with the packages' own services kept from starting.
from_apt() {
	[[ $EUID == 0 ]] && command -v apt-get >/dev/null || return 0
	local policy=/usr/sbin/policy-rc.d names=() name
	apt-get update -qq
	for name in $(packages 4 "$@"); do
		if [[ $(apt-cache policy "$name") == *"Candidate: "[0-9]* ]]; then names+=("$name"); fi
	done
	((${#names[@]})) || return 0
	(
		if [[ ! -e $policy ]]; then
			trap 'rm -f "$policy"' EXIT
			printf '#!/bin/sh\nexit 101\n' >"$policy" && chmod +x "$policy"
		fi
		DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${names[@]}"
	)
}

from_brew() {
	command -v brew >/dev/null || return 0
	local name
	for name in $(packages 5 "$@"); do
		# MySQL and MariaDB cannot both be linked into Homebrew's own bin.
		brew install --skip-link "$name" && ln -sf "$(brew --prefix "$name")"/bin/* "$tools/bin/"
	done
}

explain() {
	echo "These are still missing. Install each in one of the ways shown, and run this again."
	local program label column names
	for program; do
		echo "  $program"
		for label in '2 micromamba install -c conda-forge' '3 go install' '4 sudo apt-get install' '5 brew install'; do
			column=${label%% *}
			names=$(packages "$column" "$program")
			if [[ $names ]]; then echo "      ${label#* } $names"; fi
		done
		if [[ $program == wordpress ]]; then echo "      or set WP_DIR to an unpacked WordPress"; fi
	done
}

conda=$(command -v micromamba || command -v mamba || command -v conda || true)
(($#)) || set -- test lint
wanted=$(for group; do programs_for "$group"; done)

# shellcheck disable=SC2086
for source in from_conda from_go from_apt from_brew explain; do
	lacking=$(missing)
	[[ $lacking ]] || exit 0
	mkdir -p "$tools/bin"
	"$source" $lacking >&2 || true # The next source may have what this one failed to get.
	hash -r
done
exit 1
