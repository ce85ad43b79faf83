# tools/package --rpm builds this. Bazel must be on the PATH: few RPM distributions package it.
%global debug_package %{nil}

Name:           colld
Version:        0.1.0
Release:        1%{?dist}
Summary:        Collective offload daemon and its control tool
License:        BSD-3-Clause
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc gcc-c++ gawk
BuildRequires:  pkgconfig(hwloc) pkgconfig(inih) pkgconfig(jansson) pkgconfig(libevent)
BuildRequires:  pkgconfig(libsodium) pkgconfig(libsystemd) pkgconfig(ncursesw) pkgconfig(ucx)
BuildRequires:  openmpi-devel mpich-devel
Requires:       %{name}-client%{?_isa} = %{version}-%{release}
Requires:       systemd

%description
colld runs allreduce and the other collective operations of parallel programs,
with one daemon on each node of a cluster.

%package client
Summary:        Client library of colld
%description client
Programs call collective operations through this library.

%package client-devel
Summary:        Headers for the client library of colld
Requires:       %{name}-client%{?_isa} = %{version}-%{release}
%description client-devel
The headers, the static library, and files for pkg-config and CMake.

%package mpi-openmpi
Summary:        Runs the collectives of Open MPI programs on colld
Requires:       %{name}-client%{?_isa} = %{version}-%{release}
%description mpi-openmpi
Preload or link this library into an unchanged Open MPI program.

%package mpi-mpich
Summary:        Runs the collectives of MPICH programs on colld
Requires:       %{name}-client%{?_isa} = %{version}-%{release}
%description mpi-mpich
Preload or link this library into an unchanged MPICH program.

%prep
%setup -q

%install
export PKG_CONFIG_PATH=%{_libdir}/openmpi/lib/pkgconfig:%{_libdir}/mpich/lib/pkgconfig:$PKG_CONFIG_PATH
trap 'bazel clean --expunge' EXIT
tools/install --stage %{buildroot} --libdir %{_lib} %{_prefix}

# The old package's files are still in place during %%pre.
%pre
if [ "$1" -gt 1 ]; then %{_prefix}/libexec/colld/upgrade before || :; fi

%post
systemd-sysusers colld.conf
if [ "$1" -eq 1 ]; then
    systemctl --no-reload preset colld.service || :
else
    %{_prefix}/libexec/colld/upgrade after || :
fi

%preun
if [ "$1" -eq 0 ]; then systemctl disable --now colld.service || :; fi

%post client -p /sbin/ldconfig
%postun client -p /sbin/ldconfig
%post mpi-openmpi -p /sbin/ldconfig
%postun mpi-openmpi -p /sbin/ldconfig
%post mpi-mpich -p /sbin/ldconfig
%postun mpi-mpich -p /sbin/ldconfig

%files
%dir /etc/colld
%config(noreplace) /etc/colld/colld.conf
%config(noreplace) /etc/needrestart/conf.d/colld.conf
%{_bindir}/*
%{_prefix}/lib/systemd/system/colld.service
%{_prefix}/lib/sysusers.d/colld.conf
%{_prefix}/lib/tmpfiles.d/colld.conf
%{_prefix}/libexec/colld
%{_datadir}/bash-completion/completions/*
%{_datadir}/colld
%doc %{_datadir}/doc/colld
%{_mandir}/man?/*

%files client
%license LICENSE
%{_libdir}/libcolld-client.so.*

%files client-devel
%{_includedir}/*
%{_libdir}/cmake/colld
%{_libdir}/libcolld-client.a
%{_libdir}/libcolld-client.so
%{_libdir}/pkgconfig/colld-client.pc

%files mpi-openmpi
%{_libdir}/libcolld-mpi-openmpi.so

%files mpi-mpich
%{_libdir}/libcolld-mpi-mpich.so
