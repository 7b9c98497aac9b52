//! Every command, with its text, menu and shortcut. Menus, keys, buttons and the palette all emit these.

use egui::{Context, Key, KeyboardShortcut, Modifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Menu {
    File,
    Edit,
    View,
    Map,
    Events,
    Trace,
    Help,
}

impl Menu {
    pub const ALL: [Self; 7] = [Self::File, Self::Edit, Self::View, Self::Map, Self::Events, Self::Trace, Self::Help];

    pub fn title(self) -> String {
        format!("{self:?}")
    }

    pub fn holds(self, command: Command) -> bool {
        self.groups().any(|group| group.contains(&command))
    }

    /// Its commands, in the groups that separators divide.
    pub fn groups(self) -> impl Iterator<Item = &'static [Command]> {
        GROUPS.iter().filter(move |(menu, _)| *menu == self).map(|(_, commands)| *commands)
    }
}

const PLAIN: Modifiers = Modifiers::NONE;
const CTRL: Modifiers = Modifiers::COMMAND;
const ALT: Modifiers = Modifiers::ALT;
const CTRL_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

macro_rules! commands {
    ($($menu:ident { $($name:ident $text:literal $($modifiers:ident + $key:ident)?,)+ })+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Command {
            $($($name,)+)+
        }

        const GROUPS: &[(Menu, &[Command])] = &[$((Menu::$menu, &[$(Command::$name),+])),+];

        impl Command {
            pub fn text(self) -> &'static str {
                match self {
                    $($(Self::$name => $text,)+)+
                }
            }

            pub fn shortcut(self) -> Option<KeyboardShortcut> {
                match self {
                    $($(Self::$name => None$(.or(Some(KeyboardShortcut::new($modifiers, Key::$key))))?,)+)+
                }
            }
        }
    };
}

commands! {
    File {
        NewMap "New map…" CTRL + N,
        NewEmptyMap "New empty map",
        Open "Open…" CTRL + O,
        Import "Import from DataConnect…",
    }
    File {
        Save "Save" CTRL + S,
        SaveAs "Save as…" CTRL_SHIFT + S,
        ExportSpecification "Export specification…",
    }
    File {
        Close "Close map" CTRL + W,
        Quit "Quit" CTRL + Q,
    }
    Edit {
        Undo "Undo" CTRL + Z,
        Redo "Redo" CTRL_SHIFT + Z,
    }
    Edit {
        Add "Add" PLAIN + Insert,
        Change "Edit" PLAIN + Enter,
        Rename "Rename" PLAIN + F2,
        Duplicate "Duplicate" CTRL + D,
        Delete "Delete" PLAIN + Delete,
        Clear "Clear" PLAIN + Backspace,
    }
    Edit {
        MoveUp "Move up" ALT + ArrowUp,
        MoveDown "Move down" ALT + ArrowDown,
    }
    Edit {
        Mandatory "Mandatory",
        Constant "Constant value",
        Expression "Expression",
        CopyField "Copy of a field",
        Parser "Parser…",
        SortRecord "Sort",
        CloneItem "Clone",
    }
    Edit {
        Repair "Point at another item…",
        Keep "Keep without repair",
    }
    Edit {
        Filter "Filter fields" CTRL + F,
    }
    View {
        SimpleView "Simple View" CTRL + Num1,
        AdvancedView "Advanced View" CTRL + Num2,
        BlocksView "Blocks View" CTRL + Num4,
        SwitchFieldsAndEvents "Switch Fields / Events" CTRL + Num3,
    }
    View {
        SwitchPane "Go to the trees or the grid" CTRL + J,
        GoToDetails "Go to Details" CTRL + P,
    }
    View {
        FoldAll "Fold all" CTRL + OpenBracket,
        UnfoldAll "Unfold all" CTRL + CloseBracket,
        SecondView "Second view",
        ShowSchemas "Schemas",
        ShowFieldText "Fields from text",
    }
    View {
        ShowPreview "Preview",
        ShowPreviewText "Preview as text",
        ShowProfiles "Column profiles",
        ShowSourceData "Source data",
        ShowRejects "Rejects",
        ShowProblems "Problems" PLAIN + F8,
        ShowFindings "Import findings",
        ShowLog "Log",
        ShowTests "Tests",
    }
    View {
        DarkTheme "Dark theme",
        LightTheme "Light theme",
        SystemTheme "System theme",
    }
    Map {
        AddSource "Add source…",
        AddTarget "Add target…",
        ShowDatabases "Databases list",
        AddRecord "Add record",
    }
    Map {
        AddBlock "Add block…" CTRL + B,
        AddBranch "Add block as a branch…",
    }
    Map {
        Reload "Reload from sample or schema…",
    }
    Map {
        PickSource "Map from source field…" CTRL + M,
        AutoMap "Auto-map…" CTRL_SHIFT + M,
        EditScript "Open in script editor…" CTRL + E,
    }
    Map {
        AddWriteTrigger "Add write trigger…" CTRL + T,
        AddExplicitTrigger "Add explicit trigger…",
        AddCloseTrigger "Add close trigger…" CTRL_SHIFT + T,
    }
    Map {
        PickLink "Choose LinkedData…" CTRL + L,
        ShowScripts "Show scripts",
    }
    Map {
        ShowParameters "Parameters",
        ShowPolicies "Parser policies",
        ShowDictionaries "Dictionaries",
        ShowScript "Map script",
    }
    Map {
        Run "Run" PLAIN + F5,
        StopPreview "Stop the preview",
        KeepAsTest "Keep as test…",
    }
    Events {
        AddRecordEvents "Add Record Events…",
        AddSourceEvent "Add Source Event…",
        AddTargetEvent "Add Target Event…",
        AddMapEvent "Add Map Event…",
        AddEvents "Add Event(s)…",
    }
    Events {
        DuplicateEvent "Duplicate Event…" CTRL_SHIFT + D,
    }
    Trace {
        WhyThisValue "Why this value" CTRL + I,
        ShowTrace "Show the trace" CTRL + Num5,
    }
    Trace {
        StepBack "Step back" PLAIN + F9,
        StepForward "Step forward" PLAIN + F10,
    }
    Trace {
        PreviousRecord "Previous record" PLAIN + F6,
        NextRecord "Next record" PLAIN + F7,
        GoToRecord "Go to record…" CTRL + G,
        FirstError "Go to the first error",
        NextError "Go to the next error" PLAIN + F12,
    }
    Trace {
        NextBreakpoint "Go to the next breakpoint" PLAIN + F11,
        ToggleBreakpoint "Breakpoint at this event" CTRL + F9,
        Breakpoints "Breakpoints…",
    }
    Help {
        Palette "Search commands…" CTRL + K,
        Shortcuts "Keyboard shortcuts" PLAIN + F1,
        About "About Fieldloom",
    }
}

impl Command {
    pub fn all() -> impl Iterator<Item = (Menu, Self)> {
        GROUPS.iter().flat_map(|(menu, commands)| commands.iter().map(|command| (*menu, *command)))
    }

    pub fn shortcut_text(self, ctx: &Context) -> String {
        self.shortcut().map(|shortcut| ctx.format_shortcut(&shortcut)).unwrap_or_default()
    }

    /// Whether it works on what is selected in the pane that was clicked last.
    pub fn follows_pane(self) -> bool {
        use Command::*;
        matches!(self, Add | Change | Rename | Duplicate | Delete | MoveUp | MoveDown)
    }

    /// Whether the Trace tab carries it out.
    pub fn is_for_trace(self) -> bool {
        Menu::Trace.holds(self) && !matches!(self, Self::PreviousRecord | Self::NextRecord)
    }

    /// Takes the shortcut that was pressed, if any. A control with the keyboard focus keeps the keys that edit.
    pub fn take_pressed(ctx: &Context) -> Option<Self> {
        let is_typing = ctx.text_edit_focused();
        let has_focus = ctx.memory(|memory| memory.focused().is_some());
        let listens = |command: Self| match command {
            Self::Change => !has_focus,
            Self::Undo | Self::Redo | Self::Clear => !is_typing,
            _ => !(is_typing && command.follows_pane()),
        };
        let bound = Self::all().filter_map(|(_, command)| Some((command, command.shortcut()?)));
        let mut bound: Vec<_> = bound.chain([(Self::Redo, KeyboardShortcut::new(CTRL, Key::Y))]).collect();
        // A shortcut also matches with Shift held, so those that need it go first.
        bound.sort_by_key(|(_, shortcut)| !shortcut.modifiers.shift);
        let is_shifted = ctx.input(|input| input.modifiers.shift);
        bound.retain(|(command, shortcut)| listens(*command) && !(is_shifted && shortcut.modifiers == PLAIN));
        let pressed =
            |(_, shortcut): &(Self, KeyboardShortcut)| ctx.input_mut(|input| input.consume_shortcut(shortcut));
        bound.into_iter().find(pressed).map(|(command, _)| command)
    }
}
