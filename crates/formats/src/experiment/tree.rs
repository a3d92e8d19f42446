//! Looks up and replaces values deep in a document.

use crate::document;
use crate::document::Node;

/// The value under this path of keys, unless it is null.
pub fn at<'a>(node: Option<&'a Node>, path: &[&str]) -> Option<&'a Node> {
    path.iter()
        .try_fold(node?, |node, key| node.find(key))
        .filter(|node| !node.is_null())
}

/// The map with the value at `path` replaced. If the path meets a value that is no map, that value
/// is kept, so that its reader reports it.
pub fn set(map: &Node, path: &[&str], value: Node) -> Node {
    let Some((key, rest)) = path.split_first() else {
        return value;
    };
    if map.as_map().is_none() {
        return map.clone();
    }
    let written = map
        .entries()
        .iter()
        .map(|(name, _)| &**name)
        .find(|name| document::same_key(name, key));
    let inner = at(Some(map), &[key])
        .cloned()
        .unwrap_or_else(|| Node::map(Vec::new(), value.source.clone()));
    map.with(written.unwrap_or(key), Some(set(&inner, rest, value)))
}

/// The items of those lists that are present, in order.
pub fn joined(lists: &[Option<&Node>]) -> Vec<Node> {
    lists
        .iter()
        .flatten()
        .flat_map(|list| list.one_or_many())
        .cloned()
        .collect()
}
