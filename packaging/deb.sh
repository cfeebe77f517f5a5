#!/bin/bash
# Packs what make built into a Debian package in BUILD. make supplies BUILD and VERSION.
set -euo pipefail
umask 022

architecture=$(dpkg --print-architecture)
package=$BUILD/halfopen_${VERSION}_$architecture.deb
libdir=/usr/lib/$(dpkg-architecture --query DEB_HOST_MULTIARCH)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/halfopen

DESTDIR=$root PREFIX=/usr LIBDIR=$libdir packaging/install.sh install >/dev/null
binaries=("$root/usr/bin/halfopen" "$root$libdir/libhalfopen.so.0")
strip --strip-unneeded "${binaries[@]}"
strip --strip-debug --enable-deterministic-archives "$root$libdir/libhalfopen.a"
gzip -9 --no-name "$root/usr/share/man/man1/halfopen.1"

mkdir "$root/DEBIAN"
echo "libhalfopen 0 halfopen (>= $VERSION)" >"$root/DEBIAN/shlibs"
echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
(cd "$root" && find usr -type f -exec md5sum {} + | sort -k 2 >DEBIAN/md5sums)

# dpkg-shlibdeps works only beside a debian/control, though it needs nothing from it.
touch "$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps -O "${binaries[@]}")

cat >"$root/DEBIAN/control" <<END
Package: halfopen
Version: $VERSION
Architecture: $architecture
Maintainer: The halfopen project
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f 1)
Depends: ${libraries#shlibs:Depends=}, fonts-open-sans, fonts-dejavu-core
Recommends: fonts-lohit-deva
Section: devel
Priority: optional
Description: simulator for timeouts, retries and circuit breakers
 halfopen runs a system that a YAML file describes through its providers'
 faults, and reports what each timeout, retry, circuit breaker, bulkhead and
 fallback would do. Its breakers are included as the C library libhalfopen.
END

dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "Built $package"
