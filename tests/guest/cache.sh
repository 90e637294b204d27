#!/bin/bash
# Sourced. Debian 12's packages for any processor, unpacked into a cache and never installed.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/probetop
mirror=${DEBIAN_MIRROR:-http://deb.debian.org/debian}

# private_apt ARCHITECTURE TOOL ARGUMENT...: an apt that knows nothing of this machine's own packages.
private_apt() {
	local state=$cache/apt-$1
	"$2" -qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "Dir::State=$state" \
		-o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o Dir::Cache::pkgcache=pkgcache.bin \
		-o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null -o Dir::Etc::PreferencesParts=/dev/null \
		-o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true -o Acquire::Languages=none \
		-o Acquire::Retries=3 -o APT::Install-Recommends=false "${@:3}"
}

update_lists() {
	local state=$cache/apt-$1 key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
	mkdir -p "$state/lists/partial" "$state/archives/partial"
	: >"$state/status"
	printf 'deb %s %s %s main\n' "$key" "$mirror" bookworm "$key" "$mirror-security" bookworm-security \
		>"$state/sources.list"
	# The machine's hooks for an update are about its own lists.
	printf '#clear APT::Update;\n' >"$state/apt.conf"
	private_apt "$1" apt-get -c "$state/apt.conf" update
}

# cached NAME COMMAND...: unless $cache/NAME is there, has the command fill the current folder and keeps that.
cached() {
	local folder=$cache/$1
	[[ ! -d $folder ]] || return 0
	mkdir -p "$cache"
	(
		flock 9
		[[ ! -d $folder ]] || exit 0
		echo "Downloading $1 into $cache" >&2
		rm -rf "$folder.partial"
		mkdir "$folder.partial"
		cd "$folder.partial" || exit
		"${@:2}" >&2
		mv "$folder.partial" "$folder"
	) 9>"$cache/lock"
}

unpack_kernel() {
	local version=$1 architecture=$2 package
	update_lists "$architecture"
	package=linux-image-$version-$architecture
	package=$(private_apt "$architecture" apt-cache -q=0 depends "${package/-6.1-/-}" |
		awk '$1 == "Depends:" { print $2; exit }')
	private_apt "$architecture" apt-get download "$package" busybox-static
	dpkg-deb -x busybox-static_*.deb busybox
	# Graphics, sound and most drivers are the bulk of a kernel package, and of no use in a guest.
	dpkg-deb --fsys-tarfile "$package"_*.deb |
		tar -x --transform 's,^\./usr/lib/,./lib/,' --exclude sound --exclude drivers/gpu --exclude drivers/media \
			--exclude drivers/net/ethernet --exclude drivers/net/wireless --exclude drivers/scsi \
			--exclude drivers/infiniband --exclude drivers/staging
	mv boot/vmlinuz-* vmlinuz
	local release=${package#linux-image-}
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

# What the build links with, and what tests run. None of it is configured, so the few links that matter are made here.
sysroot_packages=(libc6-dev libc6-dbg libgcc-12-dev libstdc++-12-dev libglib2.0-dev libbpf-dev libdw-dev libelf-dev
	libncurses-dev libreadline-dev libjansson-dev libtraceevent-dev zlib1g-dev libiberty-dev libcmocka-dev
	libdebuginfod-dev systemtap-sdt-dev libc-bin bash dash coreutils grep sed mawk gzip findutils diffutils util-linux mount
	procps kmod binutils tmux ncurses-base)

unpack_sysroot() {
	local archives=$cache/apt-arm64/archives
	update_lists arm64
	private_apt arm64 apt-get install -y --download-only "${sysroot_packages[@]}"
	mkdir -p usr/{bin,sbin,lib} etc/alternatives
	ln -s usr/{bin,sbin,lib} .
	for package in "$archives"/*.deb; do
		dpkg-deb --fsys-tarfile "$package" |
			tar -x --keep-directory-symlink --exclude=./usr/share/{doc,locale,man} --no-same-owner
	done
	rm "$archives"/*.deb
	find usr -type l -lname '/*' | while read -r link; do
		ln -sfnr "$PWD$(readlink "$link")" "$link"
	done
	ln -s mawk usr/bin/awk
}
