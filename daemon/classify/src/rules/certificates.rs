//! Certificates, keys and encryption.

use super::table::{
    BY_VERB, Program, destructive, dry_run, mild, program, read, risky, routine, unlisted,
};

pub const PROGRAMS: &[Program] = &[
    program(
        "openssl",
        &[
            read(
                "x509|s_client|sha224|sha384|sha3-*|pkcs8|dsa|prime|errstr|info|help|sess_id|\
                 crl2pkcs7|nseq|speed|verify|version|dgst|sha1|sha256|sha512|md5|rand|crl|\
                 ciphers|base64|asn1parse|list|passwd|rsa|ec|pkey|pkcs12|pkcs7 !--*|-out|-engine|\
                 -provider*|-CA|-CAcreateserial|-keyout|-keylogfile|-sess_out|-msgfile|\
                 -writerand",
            ),
            read("req -in !--*|-out|-new|-newkey|-keyout|-engine|-provider*|-writerand"),
            read("enc !--*|-out|-engine|-provider*|-writerand"),
            unlisted("ca"),
            mild("", "makes or converts a key, a certificate or a digest"),
        ],
    )
    .single_dash()
    .value_options("-out -keyout -in -connect -servername")
    .output_options("-out|-keyout"),
    program(
        "certbot",
        &[
            destructive("delete|revoke|unregister", "removes a certificate"),
            read("certificates|plugins|show_account"),
            dry_run("--dry-run"),
            mild("certonly !--force-renewal|--*-hook", "gets a certificate"),
            risky("", "renews or installs certificates"),
        ],
    ),
    program(
        "acme.sh",
        &[read("--list|--info ?-d"), mild("--issue !--force", "gets a certificate")],
    ),
    program(
        "keytool",
        &[
            read(
                "-list|-printcert|-printcertreq|-printcrl ?-print*|-v|-rfc|-keystore|-storepass|\
                 -storetype|-alias|-cacerts|-file|-sslserver|-jarfile",
            ),
            mild("-genkeypair|-genkey|-certreq|-exportcert", "makes or saves a key"),
        ],
    )
    .single_dash(),
    program("sslscan testssl testssl.sh sslyze", &[mild("", "examines the certificate of {}")]),
    program(
        "mkcert cfssl age age-keygen minisign",
        &[mild("!-uninstall", "makes a key, or encrypts a file")],
    )
    .single_dash(),
    program("step cosign", &[BY_VERB]),
    program("certtool", &[read("-i|--certificate-info|--crq-info|--key-info ?--infile")]),
    program("certutil", &[read("-L|-K ?-d|-n|-a")]),
    program("trust", &[read("list|dump")]),
    program("gnutls-cli", &[routine("", "connects to {}")]),
];

#[test]
fn examples() {
    super::check(
        "read openssl x509 -in site.pem -noout -dates
        read certbot certificates
        change openssl genrsa -out /tmp/new.key 2048
        risky certbot renew",
    );
}
