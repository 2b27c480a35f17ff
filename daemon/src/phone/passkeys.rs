//! Who is there: making a passkey, signing with one, and the visit that a sign-in starts.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use tokio::sync::oneshot;
use url::Url;
use webauthn_rs::prelude::*;

use super::http::Refused;
use super::paired::{Paired, Phone};
use super::shown::Act;
use crate::support::digest::{Fingerprint, fingerprint};
use crate::support::store::Stored;

const CHALLENGE_TIME: Duration = Duration::from_secs(120);
const VISIT_TIME: Duration = Duration::from_secs(12 * 3600);
/// At the rate that strangers may ask, a challenge is pushed out only after most of a minute.
const MAX_TOKENS: usize = 1024;

pub struct Passkeys {
    /// The host name that the passkeys belong to.
    pub site: String,
    webauthn: Webauthn,
    paired: Arc<Stored<Paired>>,
    invitation: Mutex<Option<Invitation>>,
    /// With what each is for. One with no act is for signing in.
    challenges: Mutex<Tokens<(PasskeyAuthentication, Option<Act>)>>,
    visits: Mutex<Tokens<CredentialID>>,
}

struct Invitation {
    token: Fingerprint,
    registration: Option<PasskeyRegistration>,
    /// It is closed once the link has expired.
    arrival: oneshot::Sender<Candidate>,
}

/// A phone that has used the link, and that the person has yet to confirm.
pub struct Candidate {
    pub name: String,
    pub code: String,
    pub passkey: Passkey,
}

impl Passkeys {
    pub fn new(url: &Url, paired: Arc<Stored<Paired>>) -> WebauthnResult<Self> {
        let site = url.host_str().unwrap_or_default().to_owned();
        let builder = WebauthnBuilder::new(&site, url)?.rp_name("ssh-mcp").timeout(CHALLENGE_TIME);
        Ok(Self {
            webauthn: builder.build()?,
            site,
            paired,
            invitation: Mutex::default(),
            challenges: Mutex::new(Tokens(VecDeque::new())),
            visits: Mutex::new(Tokens(VecDeque::new())),
        })
    }

    pub fn has_phones(&self) -> bool {
        self.paired.get(|paired| !paired.on(&self.site).is_empty())
    }

    /// The link's token, which works for as long as the receiver is held.
    pub fn invite(&self) -> Result<(String, oneshot::Receiver<Candidate>), Refused> {
        let (token, (arrival, receiver)) = (new_token()?, oneshot::channel());
        *self.invitation.lock() =
            Some(Invitation { token: fingerprint(&token), registration: None, arrival });
        Ok((token, receiver))
    }

    pub fn start_pairing(
        &self,
        token: &str,
        name: &str,
    ) -> Result<CreationChallengeResponse, Refused> {
        let mut invitation = self.invitation.lock();
        let invitation =
            invitation.as_mut().filter(|one| one.admits(token)).ok_or(Refused::Link)?;
        let (options, registration) =
            self.webauthn.start_passkey_registration(Uuid::new_v4(), name, name, None)?;
        invitation.registration = Some(registration);
        Ok(options)
    }

    /// Uses up the link, and gives the code that the window will show too.
    pub fn finish_pairing(
        &self,
        token: &str,
        name: String,
        credential: &RegisterPublicKeyCredential,
    ) -> Result<String, Refused> {
        let mut slot = self.invitation.lock();
        let invitation = slot.as_mut().filter(|one| one.admits(token)).ok_or(Refused::Link)?;
        let registration = invitation.registration.take().ok_or(Refused::Signature)?;
        let passkey = self.webauthn.finish_passkey_registration(credential, &registration)?;
        // A second phone with the same id could pass for the first.
        if self.paired.get(|paired| paired.with_passkey(passkey.cred_id())).is_some() {
            return Err(Refused::Signature);
        }
        let digits = getrandom::u32().map_err(|_| Refused::Busy)?;
        let code = format!("{:03} {:03}", digits / 1000 % 1000, digits % 1000);
        let candidate = Candidate { name, code: code.clone(), passkey };
        let arrival = slot.take().ok_or(Refused::Link)?.arrival;
        arrival.send(candidate).map(|()| code).map_err(|_| Refused::Link)
    }

    /// A challenge that any paired phone can sign to start a visit.
    pub fn challenge_to_sign_in(&self) -> Result<(String, RequestChallengeResponse), Refused> {
        self.challenge(self.paired.get(|paired| paired.on(&self.site)), None)
    }

    pub fn challenge_for(
        &self,
        phone: Phone,
        act: Act,
    ) -> Result<(String, RequestChallengeResponse), Refused> {
        self.challenge(vec![phone], Some(act))
    }

    fn challenge(
        &self,
        phones: Vec<Phone>,
        act: Option<Act>,
    ) -> Result<(String, RequestChallengeResponse), Refused> {
        let passkeys: Vec<Passkey> = phones.into_iter().map(|phone| phone.passkey).collect();
        if passkeys.is_empty() {
            return Err(Refused::NotPaired);
        }
        let (options, state) = self.webauthn.start_passkey_authentication(&passkeys)?;
        Ok((self.challenges.lock().add((state, act), CHALLENGE_TIME)?, options))
    }

    /// Uses up the challenge, whatever comes of it. Gives who signed, and what for.
    pub async fn check(
        &self,
        challenge: &str,
        credential: &PublicKeyCredential,
    ) -> Result<(Phone, Option<Act>), Refused> {
        let (state, act) = self.challenges.lock().take(challenge).ok_or(Refused::Signature)?;
        let signed = self.webauthn.finish_passkey_authentication(credential, &state)?;
        if signed.needs_update() {
            let count_use = |paired: &mut Paired| {
                for phone in &mut paired.phones {
                    phone.passkey.update_credential(&signed);
                }
            };
            if let Err(error) = self.paired.change(count_use).await {
                tracing::warn!("a passkey's counter is not saved: {error}");
            }
        }
        let phone = self.paired.get(|paired| paired.with_passkey(signed.cred_id()));
        Ok((phone.ok_or(Refused::NotPaired)?, act))
    }

    pub fn start_visit(&self, phone: &Phone) -> Result<String, Refused> {
        self.visits.lock().add(phone.passkey.cred_id().clone(), VISIT_TIME)
    }

    /// A visit ends when its phone is removed.
    pub fn visitor(&self, visit: &str) -> Option<Phone> {
        let passkey = self.visits.lock().get(visit)?.clone();
        self.paired.get(|paired| paired.with_passkey(&passkey))
    }
}

impl Invitation {
    fn admits(&self, token: &str) -> bool {
        self.token == fingerprint(&token) && !self.arrival.is_closed()
    }
}

/// Values behind random tokens, oldest first. Only hashes are compared, so timing tells nothing. The
/// clock is the wall's, which goes on while a laptop sleeps.
struct Tokens<Value>(VecDeque<(Fingerprint, SystemTime, Value)>);

impl<Value> Tokens<Value> {
    fn add(&mut self, value: Value, lifetime: Duration) -> Result<String, Refused> {
        let token = new_token()?;
        if self.0.len() >= MAX_TOKENS {
            self.0.pop_front();
        }
        self.0.push_back((fingerprint(&token), SystemTime::now() + lifetime, value));
        Ok(token)
    }

    fn position(&self, token: &str) -> Option<usize> {
        let (wanted, now) = (fingerprint(&token), SystemTime::now());
        self.0.iter().position(|(hash, until, _)| *hash == wanted && now < *until)
    }

    fn get(&self, token: &str) -> Option<&Value> {
        Some(&self.0[self.position(token)?].2)
    }

    fn take(&mut self, token: &str) -> Option<Value> {
        Some(self.0.remove(self.position(token)?)?.2)
    }
}

fn new_token() -> Result<String, Refused> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|_| Refused::Busy)?;
    Ok(hex::encode(bytes))
}

impl From<WebauthnError> for Refused {
    fn from(error: WebauthnError) -> Self {
        tracing::debug!("a passkey was refused: {error}");
        Self::Signature
    }
}
