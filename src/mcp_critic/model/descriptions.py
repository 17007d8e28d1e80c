"""What the description tools return. Dataclasses, so that both msgspec and the MCP SDK can derive their schemas."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DescriptionScore:
    score: int
    reasons: list[str]
    suggestions: list[str]
    interpretation: str


@dataclass(frozen=True)
class ToolTokens:
    name: str
    tokens: int


@dataclass(frozen=True)
class TokenCost:
    total_estimated_tokens: int
    tool_count: int
    average_per_tool: int
    breakdown: list[ToolTokens]
    advice: str


@dataclass(frozen=True)
class ToolMatch:
    name: str
    score: float


@dataclass(frozen=True)
class ToolChoice:
    predicted_tool: str | None
    confidence: int
    all_scores: list[ToolMatch]
    note: str


@dataclass(frozen=True)
class AgentTests:
    tool: str
    test_prompts: list[str]
    how_to_use: str


@dataclass(frozen=True)
class ToolReliability:
    name: str
    score: int
    estimated_tokens: int
    top_suggestion: str | None


@dataclass(frozen=True)
class Reliability:
    overall_status: str
    average_description_score: float
    total_estimated_tokens: int
    tool_count: int
    tools: list[ToolReliability]
    recommendation: str
