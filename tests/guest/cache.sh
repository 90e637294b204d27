#!/bin/bash
# Sourced, by a script that has `set -e`. Packages of any Debian suite and processor, unpacked into a cache and
# never installed. A SOURCE is a suite and an architecture, such as sid-amd64, or sid-source-amd64 with source packages.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/probetop
mirror=${DEBIAN_MIRROR:-http://deb.debian.org/debian}

# The exit status of a script whose download the mirror cannot serve. Whatever needed it is reported as skipped.
unavailable=77

# private_apt SOURCE TOOL ARGUMENT...: an apt that knows nothing of this machine's own packages.
private_apt() {
	local state=$cache/apt-$1 architecture=${1##*-}
	flock "$state/in-use" "$2" -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" \
		-o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" \
		-o Dir::Cache::pkgcache=pkgcache.bin -o "Dir::Etc::SourceList=$state/sources.list" \
		-o Dir::Etc::SourceParts=/dev/null -o Dir::Etc::PreferencesParts=/dev/null \
		-o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true -o Acquire::Languages=none \
		-o Acquire::Retries=3 -o APT::Install-Recommends=false "${@:3}" || exit $unavailable
}

# update_lists SOURCE: lists of the last half hour are good enough.
update_lists() {
	local state=$cache/apt-$1 suite=${1%%-*} key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
	mkdir -p "$state/lists/partial" "$state/archives/partial"
	(
		flock 8
		[[ -z $(find "$state" -maxdepth 1 -name updated -mmin -30) ]] || exit 0
		: >"$state/status"
		{
			echo "deb $key $mirror $suite main"
			[[ $1 != *-source-* ]] || echo "deb-src $key $mirror $suite main"
			[[ $suite != bookworm ]] || echo "deb $key $mirror-security $suite-security main"
		} >"$state/sources.list"
		# The machine's hooks for an update are about its own lists.
		printf '#clear APT::Update;\n' >"$state/apt.conf"
		private_apt "$1" apt-get -c "$state/apt.conf" --error-on=any update
		touch "$state/updated"
	) 8>"$state/updating"
}

# unpack_archives: the .deb files of the current folder become a file system there. Nothing is configured.
unpack_archives() {
	mkdir -p usr/{bin,sbin,lib,lib64} etc/alternatives
	ln -sfn usr/{bin,sbin,lib,lib64} .
	for package in *.deb; do
		dpkg-deb --fsys-tarfile "$package" |
			tar -x --keep-directory-symlink --exclude=./usr/share/{doc,locale,man} --no-same-owner
	done
	rm ./*.deb
	find usr -type l -lname '/*' | while read -r link; do
		ln -sfnr "$PWD$(readlink "$link")" "$link"
	done
}

# download_with_dependencies SOURCE PACKAGE...: into the current folder.
download_with_dependencies() {
	mkdir partial
	private_apt "$1" apt-get -o "Dir::Cache::archives=$PWD" install -y --download-only "${@:2}"
	rmdir partial
}

# cached NAME COMMAND...: unless $cache/NAME is there, has the command fill the current folder and keeps that.
cached() {
	local folder=$cache/$1
	[[ ! -d $folder ]] || return 0
	mkdir -p "${folder%/*}"
	(
		flock 9
		[[ ! -d $folder ]] || exit 0
		echo "Downloading $1 into $cache" >&2
		rm -rf "$folder.partial"
		mkdir "$folder.partial"
		cd "$folder.partial" || exit
		"${@:2}" >&2
		mv "$folder.partial" "$folder"
	) 9>"$folder.lock"
}

# dependencies_of SOURCE PACKAGE PATTERN: those whose names match.
dependencies_of() {
	private_apt "$1" apt-cache -q=0 depends "$2" | awk -v pattern="$3" '$1 ~ /Depends:$/ && $2 ~ pattern { print $2 }'
}

unpack_kernel() {
	local version=$1 architecture=$2 suite=bookworm latest=linux-image-$2 image parts package release
	case $version in
	5.10) suite=bullseye ;;
	6.12) latest=linux-image-$version-$architecture ;;
	newest) suite=sid ;;
	esac
	local source=$suite-$architecture
	update_lists "$source"
	image=$(dependencies_of "$source" "$latest" '^linux-image-')
	# Newer suites keep the kernel and its modules in packages of their own.
	parts=$(dependencies_of "$source" "$image" '^linux-(base|binary|modules)-')
	# shellcheck disable=SC2086
	private_apt "$source" apt-get download "$image" $parts busybox-static
	dpkg-deb -x busybox-static_*.deb busybox
	# Graphics, sound and most drivers are the bulk of a kernel package, and of no use in a guest.
	for package in linux-*.deb; do
		dpkg-deb --fsys-tarfile "$package" |
			tar -x --transform 's,^\./usr/lib/,./lib/,' --exclude sound --exclude drivers/gpu --exclude drivers/media \
				--exclude drivers/net/ethernet --exclude drivers/net/wireless --exclude drivers/scsi \
				--exclude drivers/infiniband --exclude drivers/staging
	done
	find . -type f -name 'vmlinuz*' -exec mv {} vmlinuz \;
	release=${image#linux-image-}
	depmod -b . "$release"

	mkdir -p initramfs/{bin,drivers}
	cp "$(find busybox -type f -path '*/bin/busybox')" initramfs/bin/
	modprobe -C /dev/null -d . -S "$release" --show-depends -a virtio_pci 9pnet_virtio 9p |
		awk '$1 == "insmod" && !seen[$2]++ { printf "%02d %s\n", NR, $2 }' | while read -r order module; do
		xz -dcf "$module" >"initramfs/drivers/$order.ko"
	done
	rm -rf ./*.deb busybox usr
}

# kernel_for VERSION ARCHITECTURE
kernel_for() {
	cached "linux-$1-$2" unpack_kernel "$@"
}

# What the build links with, and what tests run.
sysroot_packages=(libc6-dev libc6-dbg libgcc-12-dev libstdc++-12-dev libglib2.0-dev libbpf-dev libdw-dev libelf-dev
	libncurses-dev libreadline-dev libjansson-dev libtraceevent-dev zlib1g-dev libzstd-dev libiberty-dev libcmocka-dev
	libmicrohttpd-dev libbz2-dev libdebuginfod-dev systemtap-sdt-dev libc-bin bash dash coreutils grep sed mawk gzip findutils diffutils util-linux mount
	procps kmod binutils tmux ncurses-base)

unpack_sysroot() {
	update_lists bookworm-arm64
	download_with_dependencies bookworm-arm64 "${sysroot_packages[@]}"
	unpack_archives
	ln -s mawk usr/bin/awk
}
