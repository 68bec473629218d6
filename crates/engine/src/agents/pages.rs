//! The last outline of each tab, and the page as each agent last saw it there.

use crate::pdf::OpenPdf;
use marlin_browser::{PageWidth, TabId};
use marlin_snapshot::Page;
use parking_lot::Mutex;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

/// Of one tab. An agent whose view has been pushed out gets the whole page in place of its changes.
const MOST_VIEWS: usize = 256;

/// A longer page is not kept twice.
const MOST_FIRST_LINES: usize = 5000;

/// A page as one agent last saw it.
pub(crate) struct View {
    pub page: Arc<Page>,
    pub header: String,
    /// For each line, whether a reply has had it.
    pub printed: Vec<bool>,
}

/// What replies have told of a tab that has an emulated width.
#[derive(Default)]
pub(crate) struct Checked {
    pub width: Option<PageWidth>,
    /// The number of a console message.
    pub last_message: u64,
}

#[derive(Default)]
struct TabPages {
    checked: Checked,
    latest: Option<Arc<Page>>,
    /// The first outline of the latest document.
    first: Option<Arc<Page>>,
    pdf: Option<Arc<OpenPdf>>,

    /// The newest comes last.
    views: VecDeque<(String, Arc<View>)>,
}

/// It holds nothing for a tab that has closed. Every page in it has been redacted.
#[derive(Default)]
pub(crate) struct Pages(Mutex<HashMap<TabId, TabPages>>);

impl Pages {
    pub fn add_tab(&self, tab: TabId) {
        self.0.lock().insert(tab, TabPages::default());
    }

    pub fn forget_tab(&self, tab: TabId) {
        self.0.lock().remove(&tab);
    }

    pub fn forget_tabs(&self) {
        self.0.lock().clear();
    }

    pub fn latest(&self, tab: TabId) -> Option<Arc<Page>> {
        self.0.lock().get(&tab)?.latest.clone()
    }

    pub fn set_latest(&self, tab: TabId, page: Option<Arc<Page>>) {
        if let Some(pages) = self.0.lock().get_mut(&tab) {
            if let Some(page) = &page
                && (pages.first.as_ref()).is_none_or(|first| first.document != page.document)
            {
                pages.first = (page.lines.len() <= MOST_FIRST_LINES).then(|| page.clone());
            }
            pages.latest = page;
        }
    }

    /// For a tab that sleeps.
    pub fn forget_outlines(&self, tab: TabId) {
        if let Some(pages) = self.0.lock().get_mut(&tab) {
            (pages.first, pages.latest) = (None, None);
        }
    }

    pub fn first(&self, tab: TabId) -> Option<Arc<Page>> {
        self.0.lock().get(&tab)?.first.clone()
    }

    pub fn pdf(&self, tab: TabId) -> Option<Arc<OpenPdf>> {
        self.0.lock().get(&tab)?.pdf.clone()
    }

    pub fn set_pdf(&self, tab: TabId, pdf: Option<Arc<OpenPdf>>) {
        if let Some(pages) = self.0.lock().get_mut(&tab) {
            pages.pdf = pdf;
        }
    }

    pub fn swap_checked(&self, tab: TabId, checked: Checked) -> Checked {
        let mut tabs = self.0.lock();
        let old = tabs
            .get_mut(&tab)
            .map(|pages| std::mem::replace(&mut pages.checked, checked));
        old.unwrap_or_default()
    }

    /// The latest outline, or else the one that this agent saw.
    pub fn last_known(&self, agent: &str, tab: TabId) -> Option<Arc<Page>> {
        self.latest(tab)
            .or_else(|| Some(self.view(agent, tab)?.page.clone()))
    }

    /// Whether this is true of the latest outline, or of one that any agent goes by.
    pub fn any(&self, tab: TabId, test: impl Fn(&Page) -> bool) -> bool {
        self.0.lock().get(&tab).is_some_and(|pages| {
            pages
                .latest
                .iter()
                .chain(pages.views.iter().map(|(_, view)| &view.page))
                .any(|page| test(page))
        })
    }

    /// Whether this is true of a page that an agent has been shown.
    pub fn any_view(&self, tab: TabId, test: impl Fn(&Page) -> bool) -> bool {
        self.0
            .lock()
            .get(&tab)
            .is_some_and(|pages| pages.views.iter().any(|(_, view)| test(&view.page)))
    }

    pub fn view(&self, agent: &str, tab: TabId) -> Option<Arc<View>> {
        self.0
            .lock()
            .get(&tab)?
            .views
            .iter()
            .find(|(name, _)| name == agent)
            .map(|(_, view)| view.clone())
    }

    pub fn set_view(&self, agent: &str, tab: TabId, view: Arc<View>) {
        if let Some(TabPages { views, .. }) = self.0.lock().get_mut(&tab) {
            views.retain(|(name, _)| name != agent);
            if views.len() == MOST_VIEWS {
                views.pop_front();
            }
            views.push_back((agent.to_owned(), view));
        }
    }

    pub fn views_of(&self, agent: &str) -> Vec<(TabId, Arc<View>)> {
        let tabs: Vec<_> = self.0.lock().keys().copied().collect();
        tabs.into_iter()
            .filter_map(|tab| Some((tab, self.view(agent, tab)?)))
            .collect()
    }

    pub fn forget_views_of(&self, agent: &str) {
        for pages in self.0.lock().values_mut() {
            pages.views.retain(|(name, _)| name != agent);
        }
    }
}
