//! `marlin demo`: an agent's session on a built-in shop, with each reply checked.

use crate::answer::{Answer, Outcome};
use crate::install::Throwaway;
use axum::Router;
use axum::response::Html;
use axum::routing::{get, post};
use marlin_engine::Code;
use marlin_engine::settings::{Display, Settings};
use marlin_engine::{Desk, Failure, KeyStore, NewSecret, Principal};
use serde_json::{Value, json};
use std::io::Write;
use std::net::Ipv4Addr;
use std::time::Instant;

pub async fn run(own_desk: &Desk) -> Outcome {
    let site = Router::new()
        .route("/", get(Html(include_str!("../../demo/shop.html"))))
        .route(
            "/shop.js",
            get((
                [("content-type", "text/javascript")],
                include_str!("../../demo/shop.js"),
            )),
        )
        .route(
            "/account",
            get(Html(include_str!("../../demo/account.html"))).post(sign_in),
        )
        .route(
            "/order",
            post(async |email: String| format!("Order 1042 is on its way to {email}")),
        );
    let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = listener.local_addr()?;
    tokio::spawn(axum::serve(listener, site).into_future());

    let terminated = marlin_os::termination()?;
    let throwaway = Throwaway::like(
        own_desk,
        Settings {
            display: Display::Headless,
            ..Settings::load(own_desk)?
        },
    )?;
    store_password(&throwaway.desk, &address.to_string())?;
    let engine = throwaway.start().await?;
    let mut session = Session {
        dispatcher: marlin_tasks::Dispatcher::new(engine.clone()),
        seen: String::new(),
        calls: 0,
    };
    let outcome = tokio::select! {
        outcome = session.shop(address.to_string()) => outcome,
        () = terminated => Err(Failure::Cancelled.into()),
    };
    engine.stop().await;
    outcome.map(|()| {
        Answer::success(format!(
            "The demo passed: {} calls, each with the reply that was expected.",
            session.calls
        ))
    })
}

const PASSWORD: &str = "tide-table-77";

/// What the owner does with `marlin secret set`. The key stays in the throwaway desk, out of the
/// user's key store.
fn store_password(desk: &Desk, address: &str) -> Result<(), Failure> {
    let origins = vec![address.to_owned()];
    let username = Some("kit".into());
    let secret = NewSecret {
        name: "harbour".into(),
        origins,
        username,
        password: PASSWORD.into(),
        seed: None,
    };
    desk.vault().create_with(KeyStore::File)?;
    Ok(desk
        .vault()
        .add(vec![secret.into_entry()?], false)
        .map(drop)?)
}

/// A careless site, which shows the password that it was given.
async fn sign_in(form: String) -> Html<String> {
    Html(match form.strip_prefix("username=kit&password=") {
        Some(PASSWORD) => format!(
            "<title>Account</title><p>Welcome. You signed in with {PASSWORD}.<p><a href=/>Shop</a> <a href=/account>Sign out</a>"
        ),
        _ => "<p>That password is wrong".into(),
    })
}

struct Session {
    dispatcher: marlin_tasks::Dispatcher,
    /// All replies so far. Refs are read from them, as an agent would.
    seen: String,
    calls: usize,
}

impl Session {
    async fn shop(&mut self, address: String) -> Outcome<()> {
        self.step(
            "navigate",
            json!({ "url": format!("{address}/account") }),
            "textbox \"Password\"",
        )
        .await?;
        self.step("secrets", json!({}), "harbour").await?;
        self.step("login", json!({}), "You signed in with [hidden]")
            .await?;
        self.step(
            "click",
            json!({ "ref": self.find("link \"Shop\"") }),
            "dialog \"Cookies\"",
        )
        .await?;
        self.step(
            "click",
            json!({ "ref": self.find("button \"Add Compass\"") }),
            "covered: ",
        )
        .await?;
        self.step(
            "click",
            json!({ "ref": self.find("button \"Only essential\"") }),
            "- e",
        )
        .await?;
        self.step(
            "click",
            json!({ "ref": self.find("button \"Add Compass\"") }),
            "1 item, total 24.00 EUR",
        )
        .await?;
        self.step(
            "select_option",
            json!({ "ref": self.find("combobox \"Delivery\""), "value": "Express" }),
            "total 33.00 EUR",
        )
        .await?;
        let fields = [
            ("textbox \"Email\"", "kit@example.org"),
            ("checkbox \"Gift wrap\"", "true"),
        ];
        let fields =
            fields.map(|(label, value)| json!({ "ref": self.find(label), "value": value }));
        self.step("fill_form", json!({ "fields": fields }), "checked")
            .await?;
        self.step(
            "click",
            json!({ "ref": self.find("button \"Pay\"") }),
            "on its way to kit@example.org",
        )
        .await?;
        self.step(
            "navigate",
            json!({ "url": "file:///etc/passwd" }),
            "refused: ",
        )
        .await?;
        self.step("read_text", json!({}), "# Harbour Supplies")
            .await
    }

    fn find(&self, label: &str) -> Option<&str> {
        let (before, _) = self.seen.rsplit_once(&format!("] {label}"))?;
        before.rsplit('[').next()
    }

    async fn step(&mut self, tool: &str, arguments: Value, expected: &str) -> Outcome<()> {
        writeln!(std::io::stdout(), "> {tool} {arguments}")?;
        let began = Instant::now();
        let reply = self
            .dispatcher
            .call(
                Principal::remote("demo"),
                tool,
                arguments,
                std::time::Duration::ZERO,
            )
            .await
            .render();
        writeln!(
            std::io::stdout(),
            "{}\n({} ms)\n",
            reply,
            began.elapsed().as_millis()
        )?;
        self.seen.push_str(&reply);
        self.calls += 1;
        if reply.contains(expected) {
            return Ok(());
        }
        Err(Answer::failure(
            Code::Demo,
            format!("the last reply lacks {expected:?}"),
        ))
    }
}
