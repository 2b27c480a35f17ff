#!/bin/sh
# sudo-rs serves the accounts that have /opt/sudo-rs on their PATH. It gets rules of its own, since it
# warns of each setting in the other accounts' rules that it does not know.
mkdir -p /etc/sudoers-rs.d
echo '@includedir /etc/sudoers-rs.d' >/etc/sudoers-rs
chmod 440 /etc/sudoers-rs
