use super::*;

fn work_of(text: &str) -> LoginWork {
    let context = crate::Context { home: Some("/home/h"), ..Default::default() };
    let mut work = LoginWork::new("/home/h", &["/srv/dotfiles/keys".into(), "/bin/zsh".into()]);
    work.add_verdict(&crate::classify(text, &context), &[]);
    work
}

#[track_caller]
fn check(rows: &[(&str, &str)], found: impl Fn(LoginWork) -> String) {
    let results = rows.iter().map(|(text, expected)| (text, expected, found(work_of(text))));
    let wrong: Vec<_> = results.filter(|(_, expected, found)| *expected != found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_text_names_the_areas_that_it_changes() {
    let rows = [
        ("sudo sshd -t; systemctl status ssh; nft list ruleset; ip a; cat /etc/sudoers", ""),
        ("systemctl restart nginx; useradd app; ssh-keyscan a >>~/.ssh/known_hosts", ""),
        ("echo x >>/etc/ssh/ssh_config; systemctl --user restart ssh; systemctl stop sshguard", ""),
        ("rm -r ~/*; cp a ~; cp a /etc/; mkdir -p /etc; chown -R a /home/other ~/site", ""),
        ("rm /etc/systemd/system/app*; systemctl daemon-reload; apt-get remove nginx", ""),
        ("fail2ban-client status; ipset list; chmod 600 ~/.ssh/id_rsa", ""),
        ("cd /etc/ssh && sed -i s/a/b/ sshd_config", "Sshd later"),
        ("sed -i s/a/b/ /etc/ss*/sshd_config; systemctl reload ssh.service", "Sshd later loads"),
        ("systemctl restart 'ssh*'; echo >/etc/sysconfig/sshd", "Sshd later"),
        ("rsync -a conf/ /etc/ssh/", "Sshd later"),
        ("/etc/init.d/ssh restart", "Sshd loads"),
        ("kill -HUP $(cat /run/sshd.pid)", "Sshd loads"),
        ("systemctl enable ssh", "Sshd later"),
        ("systemctl stop sshd.socket", "Sshd"),
        ("systemctl set-default rescue.target", "Sshd later"),
        ("rm /etc/systemd/system/multi-user.target.wants/ssh.service", "Sshd later"),
        ("echo >/run/systemd/system/ssh.socket.d/a.conf", "Sshd later"),
        ("update-crypto-policies --set FUTURE", "Sshd later"),
        (": >~/.ssh/authorized_keys", "Home"),
        ("cp authorized_keys .ssh/", "Home"),
        (": >dotfiles/authorized_keys", "Home"),
        ("rm -r /srv/dotfiles", "Home"),
        ("chmod 777 .ssh", "Home"),
        ("chmod -R 777 ~", "Home"),
        ("chown -R www-data /home", "Home"),
        ("chown a /home/*", "Home"),
        ("mv /home/h /home/g", "Home"),
        ("cp -r skeleton/. ~", "Home"),
        ("sed -i 1iexit ~/.bashrc", "Home"),
        ("echo exit >>~/.profile", "Home"),
        ("chmod -x /bin/zsh", "Home"),
        ("echo x | sudo tee /etc/sudoers.d/a", "Sudo"),
        ("echo x >/etc/sudoers-rs", "Sudo"),
        ("usermod -L app", "Accounts"),
        ("usermod -m -d /srv/h h", "Home, Accounts"),
        ("authselect select sssd", "Accounts"),
        ("echo exit >/etc/profile.d/a.sh", "Accounts"),
        ("nft -f rules", "Nftables"),
        ("echo >/etc/nftables.d/a.nft; nft -f /etc/nftables.conf", "Nftables later loads"),
        ("systemctl enable --now nftables", "Nftables later"),
        ("iptables-save >/etc/sysconfig/ip6tables", "Iptables later"),
        ("yes | ufw enable", "Ufw loads"),
        ("firewall-cmd --permanent --add-port=1/tcp", "Firewalld later"),
        ("firewall-offline-cmd --add-port=1/tcp; firewall-cmd --reload", "Firewalld later loads"),
        ("ip link set eth0 down", "Network"),
        ("ipset add banned 10.0.0.1", "Unsaved"),
        ("fail2ban-client set sshd banip 10.0.0.1", "Unsaved"),
        ("apt-get purge openssh-server", "Unsaved"),
    ];
    check(&rows, |work| {
        let words = |area| {
            let later = if work.defers(area) { " later" } else { "" };
            format!("{area:?}{later}{}", if work.settles(area) { " loads" } else { "" })
        };
        work.areas().into_iter().map(words).collect::<Vec<_>>().join(", ")
    });
}

#[test]
fn only_what_a_text_names_is_its_own_unless_it_may_do_more() {
    let rows = [
        ("echo a >/etc/ssh/a && systemctl reload ssh; sleep 9", "/etc/ssh/a"),
        ("sudo sh -c 'sed -i \"s/a$/b/\" /etc/ssh/a'; iptables -F", "/etc/ssh/a"),
        ("chmod 777 ~", "/home/h"),
        ("usermod -G docker,adm deploy", "adm deploy docker"),
        ("echo a:b | chpasswd", "*"),
        ("./harden; systemctl reload ssh", "anything"),
        ("rm /etc/ssh/a \"$other\"", "anything"),
        ("echo a >\"$file\"", "anything"),
        ("cat list | xargs rm", "anything"),
    ];
    check(&rows, |work| match work.is_wide {
        true => "anything".to_owned(),
        false => Vec::from_iter(work.paths.into_iter().chain(work.names)).join(" "),
    });
}

#[test]
fn each_way_to_reboot_is_seen() {
    let reboots = "sudo reboot; shutdown -r +5; /sbin/poweroff; init 6; systemctl kexec; busybox reboot; \
        systemctl --no-block soft-reboot; systemctl start reboot.target; echo b >/proc/sysrq-trigger; \
        nohup sh -c 'sleep 1 && reboot'; systemd-run --on-active=5 systemctl reboot; echo reboot | at now; \
        busctl call org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager Reboot b 0";
    let others =
        "shutdown -c; telinit q; systemctl status reboot.target; last reboot; ssh other reboot";
    for (texts, expected) in [(reboots, "true"), (others, "false")] {
        let rows: Vec<_> = texts.split("; ").map(|text| (text, expected)).collect();
        check(&rows, |work| work.reboots.to_string());
    }
}
