//! `kerlint --lsp`. One thread answers messages, and between them analyses one file at a time.

mod actions;
mod documents;
mod hints;
mod notebook;
mod places;
mod publishing;
mod transport;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, TryRecvError};

use ls_types::notification::{self as told, Notification as _};
use ls_types::request::{self as asked, Request as _};
use ls_types::{ClientCapabilities, FileChangeType, InitializeParams, MessageType, ShowMessageParams};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::check::{View, Workspace, guarded};
use crate::project::Flags;
use crate::source::is_notebook;
use documents::Documents;
use publishing::Published;

/// Code, and what settings, pins and the project's own words are kept in.
const WATCHED: &str =
    "**/{*.py,*.ipynb,*.toml,*.txt,*.in,*.cfg,*.yml,*.yaml,*.lock,Pipfile,README*,Dockerfile*,.gitignore,*kerlint*}";

struct Server {
    connection: Connection,
    client: ClientCapabilities,
    workspace: Workspace,
    documents: Documents,
    /// Of the open files, as far as they hold for the analyses so far.
    views: BTreeMap<PathBuf, View>,
    published: Published,
    /// How many edits have come in, and are not yet applied. Any makes the current work stale.
    edits_waiting: Arc<AtomicUsize>,
    requests_sent: i32,
    is_shut_down: bool,
}

/// Returns whether the client asked it to shut down before it left.
pub fn run(flags: Flags) -> Result<bool, String> {
    let (connection, transport) = transport::Transport::start();
    let broken = |error: &dyn std::fmt::Display| format!("the client does not keep to the protocol: {error}");
    let (id, params) = connection.initialize_start().map_err(|error| broken(&error))?;
    let params: InitializeParams = serde_json::from_value(params).map_err(|error| broken(&error))?;
    connection.initialize_finish(id, introduction()).map_err(|error| broken(&error))?;

    #[expect(deprecated, reason = "a client with one folder may send only this")]
    let folders = params.workspace_folders.iter().flatten().map(|folder| &folder.uri).chain(&params.root_uri);
    let roots: Vec<_> = folders.filter_map(|uri| uri.to_file_path()?.canonicalize().ok()).collect();
    let workspace = Workspace::new(roots, flags)?;
    let (edits_waiting, (forward, inbox)) = (Arc::new(AtomicUsize::new(0)), mpsc::channel());
    let (incoming, counter) = (connection.receiver.clone(), Arc::clone(&edits_waiting));
    std::thread::spawn(move || {
        incoming.iter().try_for_each(|message| {
            counter.fetch_add(usize::from(is_edit(&message)), Ordering::Relaxed);
            forward.send(message).ok()
        })
    });
    let (documents, views, published) =
        (Documents::new(&workspace.project().working_folder), BTreeMap::new(), Published::default());
    let client = params.capabilities;
    let mut server = Server {
        connection,
        client,
        workspace,
        documents,
        views,
        published,
        edits_waiting,
        requests_sent: 0,
        is_shut_down: false,
    };
    server.watch_files();
    server.serve(&inbox);
    let is_shut_down = server.is_shut_down;
    drop(server);
    transport.finish().map_err(|error| broken(&error))?;
    Ok(is_shut_down)
}

fn introduction() -> Value {
    // The cells of prose count too, in a place such as `cell 3`.
    let cells = ["python", "markdown", "raw"].map(|language| json!({"language": language}));
    let capabilities = json!({
        "textDocumentSync": {"openClose": true, "change": 2, "save": true},
        "notebookDocumentSync": {"notebookSelector": [{"notebook": "*", "cells": cells}], "save": true},
        "hoverProvider": true,
        "inlayHintProvider": true,
        "codeActionProvider": {"codeActionKinds": actions::KINDS, "resolveProvider": true},
    });
    json!({"capabilities": capabilities, "serverInfo": {"name": "kerlint", "version": env!("CARGO_PKG_VERSION")}})
}

fn is_edit(message: &Message) -> bool {
    let edits = [told::DidChangeTextDocument::METHOD, told::DidChangeNotebookDocument::METHOD];
    matches!(message, Message::Notification(note) if edits.contains(&note.method.as_str()))
}

fn read<T: DeserializeOwned>(params: Value) -> Result<T, (ErrorCode, String)> {
    serde_json::from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))
}

impl Server {
    fn serve(&mut self, inbox: &Receiver<Message>) {
        loop {
            let message = match inbox.try_recv() {
                Err(TryRecvError::Empty) if !self.is_shut_down && self.survive(Self::work).unwrap_or(false) => continue,
                Err(TryRecvError::Empty) => inbox.recv().ok(),
                other => other.ok(),
            };
            self.edits_waiting.fetch_sub(usize::from(message.as_ref().is_some_and(is_edit)), Ordering::Relaxed);
            match message {
                None => return,
                Some(Message::Notification(note)) if note.method == told::Exit::METHOD => return,
                Some(Message::Notification(note)) => {
                    if let Some(Err((_, complaint))) = self.survive(|server| server.hear(note)) {
                        self.show(
                            MessageType::WARNING,
                            format!("kerlint cannot read a message of the editor's: {complaint}"),
                        );
                    }
                }
                Some(Message::Request(Request { id, method, params })) => {
                    let stopped = Err((ErrorCode::InternalError, "stopped by a bug of kerlint's".to_owned()));
                    let answer = self.survive(|server| server.answer(&method, params)).unwrap_or(stopped);
                    self.send(match answer {
                        Ok(result) => Response::new_ok(id, result),
                        Err((code, message)) => Response::new_err(id, code as i32, message),
                    });
                }
                Some(Message::Response(_)) => {}
            }
        }
    }

    /// A panic costs one piece of work.
    fn survive<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let outcome = guarded(|| work(self));
        outcome.map_err(|panic| self.show(MessageType::ERROR, format!("kerlint met a bug of its own: {panic}"))).ok()
    }

    /// Takes the next step, and returns whether there was one.
    fn work(&mut self) -> bool {
        let urgent = self.workspace.urgent();
        if urgent.is_none() && self.published.is_behind_edit() {
            self.publish();
        } else if let Some(path) = urgent.or_else(|| self.workspace.pending()) {
            let is_stale = || self.edits_waiting.load(Ordering::Relaxed) > 0;
            if self.workspace.analyse(&path, &is_stale) {
                self.views.clear();
                self.published.note_finding();
            }
        } else if self.published.is_behind() {
            self.publish();
        } else {
            return false;
        }
        true
    }

    fn hear(&mut self, Notification { method, params }: Notification) -> Result<(), (ErrorCode, String)> {
        let edited = match method.as_str() {
            told::DidOpenTextDocument::METHOD => self.documents.open(read(params)?),
            told::DidChangeTextDocument::METHOD => self.documents.change(read(params)?),
            told::DidCloseTextDocument::METHOD => self.documents.close(&read::<Named>(params)?.document.uri),
            told::DidOpenNotebookDocument::METHOD => self.documents.open_notebook(read(params)?),
            told::DidChangeNotebookDocument::METHOD => self.documents.change_notebook(read(params)?),
            told::DidCloseNotebookDocument::METHOD => self.documents.close(&read::<Named>(params)?.document.uri),
            told::DidSaveTextDocument::METHOD | told::DidSaveNotebookDocument::METHOD => {
                let uri = read::<Named>(params)?.document.uri;
                self.note_saved(&self.documents.path_for(&uri), true);
                self.documents.reread(&uri)
            }
            told::DidChangeWatchedFiles::METHOD => {
                for change in read::<ls_types::DidChangeWatchedFilesParams>(params)?.changes {
                    self.note_saved(&self.documents.path_for(&change.uri), change.typ == FileChangeType::CHANGED);
                }
                None
            }
            _ => None,
        };
        if let Some(path) = edited {
            self.workspace.edit(&path, self.documents.contents(&path));
            self.views.clear();
            self.published.note_edit();
        }
        Ok(())
    }

    fn note_saved(&mut self, path: &Path, was_there: bool) {
        let is_script = path.extension().is_some_and(|it| it == "py") && !path.ends_with("setup.py");
        self.workspace.note_saved(path, was_there && (is_script || is_notebook(path)));
        self.views.clear();
        self.published.note_edit();
    }

    fn answer(&mut self, method: &str, params: Value) -> Result<Value, (ErrorCode, String)> {
        Ok(match method {
            _ if self.is_shut_down => return Err((ErrorCode::InvalidRequest, "it is shut down".to_owned())),
            asked::Shutdown::METHOD => {
                self.is_shut_down = true;
                Value::Null
            }
            _ if self.edits_waiting.load(Ordering::Relaxed) > 0 => {
                return Err((ErrorCode::ContentModified, "the text has changed since".to_owned()));
            }
            asked::HoverRequest::METHOD => json!(self.hover(read(params)?)),
            asked::InlayHintRequest::METHOD => json!(self.inlay_hints(read(params)?)),
            asked::CodeActionRequest::METHOD => json!(self.actions(read(params)?)),
            asked::CodeActionResolveRequest::METHOD => json!(self.resolved(read(params)?)),
            _ => return Err((ErrorCode::MethodNotFound, format!("kerlint has no `{method}`"))),
        })
    }

    /// Brings the view of an open file up to date.
    fn look_at(&mut self, path: &Path) {
        if !self.views.contains_key(path) {
            self.views.insert(path.to_owned(), self.workspace.view(path));
        }
    }

    fn watch_files(&mut self) {
        let watching = self.client.workspace.as_ref().and_then(|it| it.did_change_watched_files.as_ref());
        if watching.is_some_and(|it| it.dynamic_registration == Some(true)) {
            let (method, options) =
                (told::DidChangeWatchedFiles::METHOD, json!({"watchers": [{"globPattern": WATCHED}]}));
            let registration = json!({"id": "files", "method": method, "registerOptions": options});
            self.ask(asked::RegisterCapability::METHOD, json!({"registrations": [registration]}));
        }
    }

    fn ask(&mut self, method: &str, params: Value) {
        self.requests_sent = self.requests_sent.wrapping_add(1);
        self.send(Request::new(self.requests_sent.into(), method.to_owned(), params));
    }

    fn show(&self, typ: MessageType, message: String) {
        self.send(Notification::new(told::ShowMessage::METHOD.to_owned(), ShowMessageParams { typ, message }));
    }

    /// If the client has gone, the loop ends with its next read.
    fn send(&self, message: impl Into<Message>) {
        self.connection.sender.send(message.into()).ok();
    }
}

/// A message about a script or a notebook.
#[derive(serde::Deserialize)]
struct Named {
    #[serde(rename = "textDocument", alias = "notebookDocument")]
    document: ls_types::TextDocumentIdentifier,
}
