//! Certificates, keys and encryption.

use super::table::{BY_VERB, Program, destructive, dry_run, mild, program, read, risky, unlisted};

pub const PROGRAMS: &[Program] = &[
    program(
        "openssl",
        &[
            read(
                "x509|s_client|verify|version|dgst|sha1|sha256|sha512|md5|rand|crl|ciphers|\
                base64|asn1parse|list|passwd|rsa|ec|pkey|pkcs12|pkcs7|enc",
            ),
            read("req -in"),
            unlisted("ca"),
            mild("", "makes or converts a key, a certificate or a digest"),
        ],
    )
    .single_dash()
    .reads_with(
        "-noout -text -dates -enddate -startdate -subject* -issuer* -serial -fingerprint -modulus \
         -pubkey -pubin -pubout -hash -purpose -check -verify -info -nokeys -showcerts -brief \
         -quiet -status -tls1* -sha* -md5 -hex -base64 -binary -apr1 -stdin -a -A -d -v",
        "-in -inform -outform -connect -servername -starttls -alpn -cipher -CAfile -CApath \
         -untrusted -cert -key -checkend -checkhost -ext -nameopt -passin  -hmac",
    )
    .value_options("-out -keyout")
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
    )
    .reads_with("", "-d --cert-name"),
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
    program(
        "mkcert cfssl age age-keygen minisign",
        &[mild("!-uninstall", "makes a key, or encrypts a file")],
    )
    .single_dash(),
    program("step cosign", &[BY_VERB]),
    program("certutil", &[read("-L|-K ?-d|-n|-a")]),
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
