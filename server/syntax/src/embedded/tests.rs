use std::sync::Arc;

use super::{Container, language_of_script};
use crate::{Kind, Language, SourceFile, Text, Unreadable};

fn parse(container: Container, text: &str) -> Result<SourceFile, Unreadable> {
    SourceFile::parse_embedded(container, Arc::new(container.without_outputs(Text::new(text))?))
}

/// Each call as the file spells it, after its line.
fn calls(container: Container, text: &str) -> String {
    let file = parse(container, text).unwrap();
    assert_eq!(file.errors(), []);
    let calls = file.root().descendants().filter(|node| node.is(Kind::Call));
    calls.map(|call| format!("{}:{}", call.line(), call.source())).collect::<Vec<_>>().join(" ")
}

const VUE: &str = r#"<template>
  <p v-if="a(1) &amp;&amp; x > 1" @click="b(); x++">no(1) {{ c() }}</p><!-- {{ no() }} -->
  <Row v-else v-for="({ id }, i) in d()" :key="e(id)" #default="{ row }"><br>{{ f(row) }}</Row>
  <code v-pre>{{ no() }}</code>
</template>
<i18n>{ "a": "{{ no() }}" }</i18n>
<script setup lang="ts">g<T>("é")</script>"#;

const SVELTE: &str = r#"<script>a()</script>
{#if b("}")}<p class="x {c()}" {...d()} on:click={() => e()}>it's</p>{:else if f()}{:else}{/if}
{#each g() as { id }, i (h(id))}{@const j = k()}{:else}{/each}
{#await l() then m}{@html n(m)}{:catch}{/await}{#snippet row(o)}{p(o)}{/snippet}
<style>p { color: no() }</style>"#;

const ASTRO: &str =
    "---\nconst a = b();\n---\n<ul id=`${c()}`>{a.map((x) => <li>it's {d(x)}<br></li><hr>)}</ul>{/* no() */}";

const PAGE: &str = "<p title='<!--'>{no()}</p><SCRIPT>a({{ user.id }}); {% if x %}b(){% endif %}</SCRIPT>\n\
    <a onclick=\"return c()\" href='javascript:d()'><script type=\"text/template\">no()</script>";

const NOTEBOOK: &str = r#"{"cells": [
{"cell_type": "markdown", "source": "no()"},
{"cell_type": "code", "outputs": [{"text": [
"no()"]}], "source": ["%load_ext no\n", "files = !no()\n",
"if a(\"\u00e9\"):\n", "    !no\n",
"%time b(1\n", "  % 2)\n", "no?"]},
{"cell_type": "code", "source": "%%bash\nno()"},
{"cell_type": "code", "source": "%%time\nc()"}]}"#;

#[test]
fn a_vue_component_has_its_script_and_then_its_template() {
    assert_eq!(calls(Container::Vue, VUE), "7:g<T>(\"é\") 2:a(1) 2:b() 2:c() 3:d() 3:e(id) 3:f(row)");
}

#[test]
fn sveltes_blocks_are_statements() {
    let expected = "1:a() 2:b(\"}\") 2:c() 2:d() 2:e() 2:f() 3:g() 3:h(id) 3:k() 4:l() 4:n(m) 4:p(o)";
    assert_eq!(calls(Container::Svelte, SVELTE), expected);
}

#[test]
fn astros_expressions_hold_markup() {
    assert_eq!(calls(Container::Astro, ASTRO), "2:b() 4:c() 4:a.map((x) => <li>it's {d(x)}<br></li><hr>) 4:d(x)");
}

#[test]
fn a_page_is_read_without_its_servers_tags() {
    assert_eq!(calls(Container::Page, PAGE), "1:a({{ user.id }}) 1:b() 2:c() 2:d()");
}

#[test]
fn a_notebook_is_read_without_magics_and_outputs() {
    assert_eq!(calls(Container::Notebook, NOTEBOOK), r#"5:a(\"\u00e9\") 6:b(1\n", "  % 2) 8:c()"#);
    let text = Container::Notebook.without_outputs(Text::new(NOTEBOOK)).unwrap();
    assert_eq!(text.line(4).find("\"source\""), NOTEBOOK.lines().nth(3).unwrap().find("\"source\""));
    assert!(!text.line(4).contains("\"no()\""));
}

#[test]
fn what_is_not_understood_is_refused() {
    assert_eq!(parse(Container::Notebook, "{\n<<<<<<<").err(), Some(Unreadable::NotJson { line: 2 }));
    for (container, text) in [
        (Container::Notebook, r#"{"cells": [], "metadata": {"kernelspec": {"language": "R"}}}"#),
        (Container::Vue, "<template lang=\"pug\">p a</template>"),
        (Container::Vue, "<template><p :a=\"b c\"/></template>"),
        (Container::Page, "<script>a = {% if b %}1{% else %}2{% endif %}</script>"),
    ] {
        assert_eq!(parse(container, text).err(), Some(Unreadable::Foreign), "{text}");
    }
    assert!(!parse(Container::Vue, "<script>a b</script>").unwrap().errors().is_empty());
}

#[test]
fn a_file_may_be_cut_off_anywhere() {
    use Container::{Astro, Notebook, Page, Svelte, Vue};
    for (container, text) in [(Vue, VUE), (Svelte, SVELTE), (Astro, ASTRO), (Page, PAGE), (Notebook, NOTEBOOK)] {
        for (at, _) in text.char_indices() {
            _ = parse(container, &text[..at]);
            _ = parse(container, &format!("{}é{}", &text[..at], &text[at..]));
        }
    }
}

#[test]
fn a_script_names_its_language() {
    assert_eq!(language_of_script(b"#!/usr/bin/env -S A=1 python3.12 -u\r\n"), Some(Language::Python));
    assert_eq!(language_of_script(b"#!/bin/sh python"), None);
}

#[test]
fn blade_and_erb_are_read_without_their_text() {
    let blade =
        "{{-- {{ no() }} --}} a@no.org @if (a(')')) {!! b() !!} @else @can('x') <x-c :d=\"c()\"/> @endcan @endif";
    assert_eq!(calls(Container::Blade, blade).matches("1:").count(), 5);
    let erb = "<%# no() %><% if a(1) -%>no()\n<%= b(2) do |c| %><%= c %><% end %><% end %>";
    assert_eq!(calls(Container::Erb, erb).matches(':').count(), 2);
}
